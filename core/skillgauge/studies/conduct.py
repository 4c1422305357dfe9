"""A study plans before it measures, so that several can share one replay and one approval."""

from collections.abc import Sequence
from typing import Protocol, TypeVar

from skillgauge.replay.engine import Replay
from skillgauge.replay.plan import PlannedArm
from skillgauge.studies.caching import caching_warnings
from skillgauge.studies.summaries import StudyFields, study_fields

T_co = TypeVar("T_co", covariant=True)


class Study(Protocol[T_co]):
    """One question about one skill. Making it adds its lanes to the replay."""

    async def plan(self) -> list[PlannedArm]:
        """Calls no model."""

    async def measure(self) -> T_co:
        """Takes the trials, and records the conclusion in the store."""


async def conduct(
    replay: Replay, studies: Sequence[Study[T_co]]
) -> tuple[tuple[T_co, ...], StudyFields]:
    """Each study's conclusion (none in a dry run), and what the report says of the spend."""
    plan = replay.approve([arm for study in studies for arm in await study.plan()])
    dry_run = replay.options.dry_run
    found = [] if dry_run else await replay.drive(study.measure() for study in studies)
    for target in dict.fromkeys(lane.arm.target for lane in replay.lanes):
        if replay.connection(target).retired:
            replay.warnings.append(
                f"{target} is no longer served, so only its stored trials count."
            )
    replay.warnings += caching_warnings(replay.lanes)
    return tuple(found), study_fields(replay, plan)
