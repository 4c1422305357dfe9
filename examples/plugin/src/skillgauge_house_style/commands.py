"""The commands. The command line renders their reports, in any format."""

import asyncio
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import click
from attrs import frozen

from skillgauge import Gauge, ReplayOptions
from skillgauge.kernel import Outcome, Report, Table, Target, Text
from skillgauge.study import flags
from skillgauge_house_style.study import shouting


@frozen(kw_only=True)
class LongPromptsReport(Report):
    command = "long-prompts"
    words: Mapping[str, int]
    """Word counts, by case id."""

    @property
    def outcome(self) -> Outcome:
        return "finding" if self.words else "ok"

    def blocks(self) -> Iterable[Text | Table]:
        yield Text(f"Prompts over the limit: {len(self.words)}")
        yield Table(("case", "words"), [(case, str(n)) for case, n in self.words.items()])


@click.command()
@click.argument("skill")
@click.option("--limit", default=100, show_default=True, help="In words.")
@click.pass_obj
def long_prompts(gauge: Gauge, skill: str, limit: int) -> Report:
    """List the cases whose prompts are longer than people really type."""
    words = {case.id: len(case.prompt.split()) for case in gauge.list_cases(skill).cases}
    return LongPromptsReport(words={case: n for case, n in words.items() if n > limit})


@click.command()
@flags.paths
@flags.model
@flags.replay_options
@click.pass_obj
def house_shouting(
    gauge: Gauge, paths: Sequence[Path], model: str, options: ReplayOptions
) -> Report:
    """Say which skills do worse when the prompt is in capitals."""

    async def measure() -> Report:
        async with gauge.session(options) as session:
            return await shouting(session, paths, Target.parse(model))

    return asyncio.run(measure())
