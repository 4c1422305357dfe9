"""`history forget`: episodes go, with all that was made from them, and are not read again."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime

from attrs import evolve, frozen

from skillgauge.discovery.hosts import Surroundings
from skillgauge.history.skill_uses import skill_uses
from skillgauge.history.transcripts import catch_up
from skillgauge.kernel import Block, Case, Heading, InputError, Report, Text, count
from skillgauge.store import Store
from skillgauge.store.episodes import Selection
from skillgauge.store.inputs import case_inputs


@frozen(kw_only=True)
class ForgetReport(Report):
    command = "history forget"
    dry_run: bool
    episodes: int
    cases: int
    trials: int
    studies: int

    def blocks(self) -> Iterator[Block]:
        verb = "Would forget" if self.dry_run else "Forgot"
        yield Heading(f"{verb} {count(self.episodes, 'episode')}")
        if self.episodes or self.cases or self.trials:
            made = f"{count(self.cases, 'case')}, {count(self.trials, 'trial')}"
            yield Text(f"With them: {made} and {count(self.studies, 'stored result')}.")
            yield Text(
                "Your own files stay: transcripts, skills, and whatever you exported.", "muted"
            )


def forget(
    context: Surroundings,
    ids: Sequence[str],
    selection: Selection,
    *,
    everything: bool,
    dry_run: bool,
) -> ForgetReport:
    if everything == (bool(ids) or selection != Selection()):
        raise InputError(
            "Say what to forget: episodes by id, --conversation, --host, --asset, --since or "
            "--before; or else --all alone."
        )
    # What has not been read yet would otherwise arrive with the next command.
    warnings = catch_up(context).warnings
    store = context.store
    if missing := [name for name in ids if store.episodes.get(name) is None]:
        raise InputError(f"There is no episode {missing[0]!r}. Nothing was deleted.")
    selection, chosen = evolve(selection, subagents=True), set(ids)
    if selection.asset:
        of_asset = _episodes_of_asset(store, selection, selection.asset)
        if of_asset := of_asset & chosen if chosen else of_asset:
            selection, chosen = evolve(selection, asset=None), of_asset
    gone = store.forgetting.forget(
        selection, chosen, _shown, everything=everything, dry_run=dry_run
    )
    warnings += tuple(
        f"You applied a repair of {name} that was written from these episodes. Your file stays as "
        "it is, and so do the store's copy and trials of that version."
        for name in gone.adopted
    )
    if not dry_run and not store.forgetting.scrub():
        warnings += (
            "Another skillgauge is reading the store, so the text stays in its log file until "
            "that one ends.",
        )
    return ForgetReport(
        dry_run=dry_run,
        warnings=warnings,
        episodes=gone.episodes,
        cases=gone.cases,
        trials=gone.trials,
        studies=gone.studies,
    )


def _episodes_of_asset(store: Store, selection: Selection, asset: str) -> set[str]:
    """The episodes that loaded the asset, and the later turns in which it was still at work."""
    uses = skill_uses(store.summaries.select(Selection(host=selection.host)))
    own = (use for use in uses if asset in (use.asset, use.asset.partition(":")[2]))
    later = {turn.id for use in own for turn in use.turns}
    return later | {episode.id for episode in store.episodes.select(selection)}


def seconds(moment: datetime | None) -> float | None:
    """A time with no zone is UTC."""
    return None if moment is None else moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def _shown(case: Case) -> str:
    return case_inputs([case])[case.id].partition(".")[0]
