"""What `cases mine` reports."""

from collections import Counter
from collections.abc import Iterator
from typing import Self

from attrs import frozen

from skillgauge.cases.mining.drafting import SOURCES, MinedDraft, Source
from skillgauge.cases.mining.habits import MIN_ANSWERS
from skillgauge.kernel import Block, Outcome, Report, Table, Text, count
from skillgauge.kernel.episodes import PROVENANCE


@frozen(kw_only=True)
class MinedCase:
    """A mined case in a report. It holds no text from the history, since reports get shared."""

    id: str
    source: Source
    should_trigger: bool
    episodes: tuple[str, ...]
    assertions: int
    rubric: int
    new: bool

    @classmethod
    def of(cls, draft: MinedDraft, *, new: bool) -> Self:
        case = draft.case
        return cls(
            id=case.id,
            source=draft.source,
            should_trigger=case.should_trigger,
            episodes=tuple(case.extra[PROVENANCE]),
            assertions=len(case.assertions),
            rubric=len(case.rubric),
            new=new,
        )


@frozen(kw_only=True)
class MinedAsset:
    name: str
    path: str
    episodes: int
    """The number of examined episodes that used the asset."""
    needed_conversation: int
    duplicates: int
    over_limit: int
    drafts: tuple[MinedCase, ...]


@frozen(kw_only=True)
class MineReport(Report):
    command = "cases mine"
    episodes: int
    assets: tuple[MinedAsset, ...]

    @property
    def outcome(self) -> Outcome:
        return "ok" if self.episodes and self.assets else "unmeasured"

    def blocks(self) -> Iterator[Block]:
        if not self.assets:
            yield Text("No installed skill was found. Name a skill's folder.", "warning")
            return
        if not self.episodes:
            yield Text("There is no history to mine: see `skillgauge hosts`.", "warning")
            return
        drafts = [draft for asset in self.assets for draft in asset.drafts]
        new = sum(draft.new for draft in drafts)
        yield Text(
            f"{count(len(drafts), 'draft')} ({new} new) from {count(self.episodes, 'episode')}."
        )
        shown = [asset for asset in self.assets if asset.episodes]
        yield Table(("skill", "episodes", *SOURCES, "left out"), list(map(_row, shown)))
        if unused := len(self.assets) - len(shown):
            yield Text(f"Left out: {count(unused, 'skill')} that no episode used.", "muted")
        if not drafts:
            return
        checked = sum(bool(draft.assertions) for draft in drafts)
        judged = sum(bool(draft.rubric and not draft.assertions) for draft in drafts)
        yield Text(
            f"With checks that need no judge: {checked}. Only for --judge: {judged}. "
            f"Only whether the skill is chosen: {len(drafts) - checked - judged}."
        )
        if judged and not checked:
            yield Text(
                f"To draft a check without a judge, it needs {MIN_ANSWERS} accepted answers with "
                "the same format.",
                "muted",
            )
        yield Text(
            "Adoption and pushback are read from your next prompt by a heuristic. The drafts are "
            "in the store: go through them with `skillgauge review`.",
            "muted",
        )


def _row(asset: MinedAsset) -> tuple[str, ...]:
    sources = Counter(draft.source for draft in asset.drafts)
    reasons = {
        "without context": asset.needed_conversation,
        "duplicate": asset.duplicates,
        "over --limit": asset.over_limit,
    }
    return (
        asset.name,
        f"{asset.episodes:,}",
        *(str(sources[source]) for source in SOURCES),
        ", ".join(f"{number:,} {reason}" for reason, number in reasons.items() if number),
    )
