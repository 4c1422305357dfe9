"""A study plans before it measures, so that several can share one replay and one approval."""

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
    session.approve([arm for study in studies for arm in await study.plan()])
    dry_run = session.options.dry_run
    found = [] if dry_run else await session.drive(study.measure() for study in studies)
    for target in dict.fromkeys(lane.arm.target for lane in session.lanes):
        if session.connection(target).retired:
            session.warnings.append(
                f"{target} is no longer served, so only its stored trials count."
            )
    session.warnings += caching_warnings(session.lanes)
    return tuple(found), study_fields(session, session.whole_plan)
