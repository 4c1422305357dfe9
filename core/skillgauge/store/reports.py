"""What the `store` commands return."""

from collections.abc import Iterator

from attrs import astuple, frozen

from skillgauge.kernel import Block, Heading, Report, Text, count


def _size(size: int) -> str:
    return f"{size / 1e6:,.1f} MB"


@frozen(kw_only=True)
class PruneReport(Report):
    command = "store prune"
    dry_run: bool
    deleted_trials: int
    pruned_episodes: int
    """The episodes that lost their steps. Their prompts, answers and counts stay."""
    kept_trials: int
    protected_trials: int
    """How many of the kept trials are never deleted."""
    bytes_before: int
    bytes_after: int
    """The size after pruning. In a dry run, it is an estimate."""

    def blocks(self) -> Iterator[Block]:
        verb = "Would delete" if self.dry_run else "Deleted"
        steps = (
            self.pruned_episodes and f", and the steps of {count(self.pruned_episodes, 'episode')}"
        )
        yield Heading(f"{verb} {count(self.deleted_trials, 'trial')}{steps or ''}")
        after = f"would have about {_size(self.bytes_after)}"
        after = after if self.dry_run else f"now has {_size(self.bytes_after)}"
        yield Text(f"The store had {_size(self.bytes_before)}, and {after}.")
        yield Text(
            f"Kept: {count(self.kept_trials, 'trial')}. Baselines, people's grades and standing "
            f"findings rest on {self.protected_trials:,} of them.",
            "muted",
        )


@frozen
class LeftOut:
    """What was made from the user's conversations, and so was not exported."""

    cases: int = 0
    trials: int = 0
    studies: int = 0
    episode_grades: int = 0
    """Whether an episode followed an instruction."""
    leads: int = 0
    """What trials or the user made of a lead."""


@frozen(kw_only=True)
class StoreExportReport(Report):
    command = "store export"
    file: str
    assets: tuple[str, ...]
    trials: int
    studies: int
    with_history: bool
    left_out: LeftOut

    def blocks(self) -> Iterator[Block]:
        skills = count(len(self.assets), "skill")
        yield Heading(f"Wrote {count(self.trials, 'trial')} of {skills} to {self.file}")
        yield Text(
            "It holds prompts, answers and copies of the skills. Share it as you would them."
        )
        if self.with_history:
            yield Text("It also holds any text that was mined from your conversations.", "warning")
        elif (left := self.left_out) != LeftOut():
            nouns = ("case", "trial", "stored result", "episode grade", "lead")
            kinds = ", ".join(count(n, of) for n, of in zip(astuple(left), nouns, strict=True) if n)
            yield Text(
                f"Left out, since they come from your conversations: {kinds}. --with-history "
                "includes them. Give it if you are moving your own store."
            )


@frozen(kw_only=True)
class StoreImportReport(Report):
    command = "store import"
    file: str
    assets: tuple[str, ...]
    trials: int
    """The number of trials that were new."""
    known_trials: int
    studies: int

    def blocks(self) -> Iterator[Block]:
        skills = count(len(self.assets), "skill")
        yield Heading(f"Added {count(self.trials, 'trial')} of {skills} from {self.file}")
        if self.known_trials:
            yield Text(f"Already in the store: {count(self.known_trials, 'trial')}.", "muted")
