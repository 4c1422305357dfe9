"""A study plans before it measures, so that several can share one replay and one approval."""

from collections import Counter
from collections.abc import Sequence
from typing import Protocol, TypeVar

from skillgauge.replay.plan import PlannedArm
from skillgauge.replay.session import Session
from skillgauge.study.cached_answers import caching_warnings
from skillgauge.study.summaries import StudyFields, study_fields

T_co = TypeVar("T_co", covariant=True)


class Study(Protocol[T_co]):
    """One question about one skill. Making it adds its lanes to the replay."""

    async def plan(self) -> list[PlannedArm]:
        """Plan the study, without calling a model."""

    async def measure(self) -> T_co:
        """Takes the trials, and records the conclusion in the store."""


async def conduct(
    session: Session, studies: Sequence[Study[T_co]]
) -> tuple[tuple[T_co, ...], StudyFields]:
    """Each study's conclusion (none in a dry run), and what the report says of the spend."""
    plans = [await study.plan() for study in studies]
    session.approve([arm for rows in plans for arm in rows])
    order = [] if session.options.dry_run else _most_used_first(session, plans)
    conclusions = await session.drive(studies[n].measure() for n in order) if order else []
    found = dict(zip(order, conclusions, strict=True))
    for target in dict.fromkeys(lane.arm.target for lane in session.lanes):
        if session.connection(target).retired:
            session.warnings.append(
                f"{target} is no longer served, so only its stored trials count."
            )
    session.warnings += caching_warnings(session.lanes)
    return tuple(found[n] for n in sorted(found)), study_fields(session, session.whole_plan)


def _most_used_first(session: Session, plans: Sequence[Sequence[PlannedArm]]) -> list[int]:
    """The studies' places, so that a stop spares the skills whose drop would hurt most."""
    uses = session.context.store.sums.episodes_by_skill() if len(plans) > 1 else Counter()
    return sorted(range(len(plans)), key=lambda n: -uses[plans[n][0].asset] if plans[n] else 0)
