"""`cases mine`: draft cases from what the user really asked. No model is called.

These prompts are left out:

- One that needs its conversation: it has an attachment or under two meaningful words, or refers to
  an earlier turn ("make it shorter").
- A duplicate, which shares 85% of its words with a case, a dismissed draft or a better draft.
- Those past the limit for their source. Drafts with a criterion come first, then the newest, or for
  `similar` the closest.
- One that is older than a skill's last 500 uses (for `similar`, the last 3,000 episodes), or has
  over 20,000 characters.

No negative case comes from a conversation that used the skill, or from a prompt that the model may
have missed: one that has most of the words with which the user usually asks for the skill, or is
mostly in the words of its description. The same model, on the same host, must also have chosen the
skill that day or later.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from math import inf
from pathlib import Path

from attrs import evolve

from skillgauge.cases.mining.drafting import (
    MINED,
    SOURCES,
    MinedDraft,
    bare_draft,
    draft_of_use,
    is_named,
)
from skillgauge.cases.mining.habits import habits, holds
from skillgauge.cases.mining.report import MinedAsset, MinedCase, MineReport
from skillgauge.discovery.assets import Asset
from skillgauge.discovery.installed import installed_skills
from skillgauge.history.prompts import (
    Resemblance,
    SeenPrompts,
    stands_alone,
    terms,
    theme_of,
)
from skillgauge.history.reactions import reaction
from skillgauge.history.transcripts import catch_up
from skillgauge.kernel import Case, Episode, InputError
from skillgauge.kernel.episodes import LOCAL, PROVENANCE
from skillgauge.replay.options import Context
from skillgauge.store.episodes import Selection
from skillgauge.study.asset_paths import find_skills

DISMISSED = "dismissed/"
"""The prefix to a skill's name under which the store keeps drafts that must not come back."""

_RECENT_USES = 500
_RECENT_PROMPTS = 3000
_SIMILAR = 0.15
_MEANT_FOR_IT = 0.25
"""The resemblance to the skill that a positive case needs. A wrong positive case does more harm
than a far-fetched negative one."""
_MAYBE_MISSED = 0.5
"""The resemblance from which a prompt may have been meant for the skill, and is no negative."""
_DAY = 24 * 3600
_ANSWERS_FOR_HABITS = 20


def require_limit(limit: int) -> None:
    if limit < 1:
        raise InputError(f"--limit must be at least 1: {limit}.")


def mine(context: Context, paths: Sequence[Path], *, host: str | None, limit: int) -> MineReport:
    require_limit(limit)
    found = find_skills(context, paths) if paths else installed_skills(context, host)
    skills: dict[str, Asset] = {}
    for skill in found:
        skills.setdefault(skill.name, skill)
    warnings = list(catch_up(context, host).warnings)
    miner = _Miner(context, Selection(host=host, environment=LOCAL), limit)
    assets = []
    for skill in skills.values():
        try:
            own = context.suites.of(skill.location.folder, skill.name).whole()
        except InputError as error:
            if paths:
                raise
            warnings.append(f"{skill.name} is left out: {error}")
        else:
            assets.append(miner.mine(skill, own))
    return MineReport(
        episodes=context.store.episodes.count(miner.selection),
        assets=tuple(sorted(assets, key=lambda asset: -asset.episodes)),
        warnings=tuple(warnings),
    )


class _Miner:
    def __init__(self, context: Context, selection: Selection, limit: int) -> None:
        self.selection = selection
        self._kernel = context.kernel
        self._store = context.store
        self._limit = limit
        recent = islice(self._store.episodes.select(selection, newest_first=True), _RECENT_PROMPTS)
        self._recent = [(e, terms(e.prompt)) for e in recent if stands_alone(e)]
        self._resemblance = Resemblance([words for _, words in self._recent])

    def mine(self, skill: Asset, own: Sequence[Case]) -> MinedAsset:
        """Draft a skill's cases from history.

        Earlier drafts are made anew, since a grade or a later prompt may have changed them.
        """
        name, store = skill.name, self._store
        selection = evolve(self.selection, asset=name)
        uses = list(islice(store.episodes.select(selection, newest_first=True), _RECENT_USES))
        alone = list(filter(stands_alone, uses))
        drafts = [draft_of_use(each, name, store.grades.latest(each.id)) for each in alone]
        drafts += self._missed(skill, uses)
        # A skill that was never used would get nothing but negatives, on its description alone.
        if drafts:
            drafts += self._similar(skill, uses, [draft.case.prompt for draft in drafts])

        stored = store.cases.of_asset(name)
        kept = [case for case in stored if not self._is_remade(case)]
        settled = (*own, *kept, *store.cases.of_asset(DISMISSED + name))
        chosen, left_out = self._choose(drafts, SeenPrompts(case.prompt for case in settled))
        chosen = list(self._with_habits(chosen, drafts))
        if chosen or stored:
            store.cases.merge(name, [*kept, *(draft.case for draft in chosen)], replace=True)
        known = {case.id for case in stored}
        return MinedAsset(
            name=name,
            path=str(skill.location.folder),
            episodes=len(uses),
            needed_conversation=len(uses) - len(alone),
            duplicates=left_out["duplicate"],
            over_limit=left_out["over limit"],
            drafts=tuple(MinedCase.of(d, new=d.case.id not in known) for d in chosen),
        )

    def _is_remade(self, case: Case) -> bool:
        """Whether this draft is made again.

        Mining one host leaves the drafts from the others alone.
        """
        if not (case.draft and MINED in case.extra):
            return False
        episode = self._store.episodes.get(case.extra[PROVENANCE][0])
        return episode is None or self.selection.host in (None, episode.host)

    def _choose(
        self, drafts: Sequence[MinedDraft], seen: SeenPrompts
    ) -> tuple[list[MinedDraft], Counter[str]]:
        chosen: list[MinedDraft] = []
        left_out: Counter[str] = Counter()
        for source in SOURCES:
            full = len(chosen) + self._limit
            of_source = (draft for draft in drafts if draft.source == source)
            for draft in sorted(of_source, key=lambda draft: not draft.case.rubric):
                if source == "similar" and len(chosen) == full:
                    break  # There is always a further one, so none is a loss worth counting.
                if draft.case.prompt in seen:
                    left_out["duplicate"] += 1
                elif len(chosen) == full:
                    left_out["over limit"] += 1
                else:
                    seen.add(draft.case.prompt)
                    chosen.append(draft)
        return chosen, left_out

    def _with_habits(
        self, chosen: Sequence[MinedDraft], among: Sequence[MinedDraft]
    ) -> Iterator[MinedDraft]:
        answers = [text for draft in among if (text := _standard(draft.case))]
        checks = habits(self._kernel, answers[:_ANSWERS_FOR_HABITS])
        for draft in chosen:
            text = _standard(draft.case)
            kept = tuple(check for check in checks if text and holds(self._kernel, check, text))
            yield draft._replace(case=evolve(draft.case, assertions=kept))

    def _missed(self, skill: Asset, uses: Iterable[Episode]) -> Iterator[MinedDraft]:
        """The prompts that did not fire it, so that the user typed its command next."""
        for typed in uses:
            if not any(use.typed and is_named(use.asset, skill.name) for use in typed.uses):
                continue
            before = self._store.episodes.get(typed.previous) if typed.previous else None
            if before and _passed_over(before, skill.name) and stands_alone(before):
                # A command may also be the next step of the work, as a commit after a fix is.
                theme = theme_of(_described(skill), [typed.prompt])
                if self._resemblance(terms(before.prompt), theme) >= _MEANT_FOR_IT:
                    yield bare_draft("typed", before, typed)

    def _similar(
        self, skill: Asset, uses: Sequence[Episode], positives: Sequence[str]
    ) -> Iterator[MinedDraft]:
        """Drafts from similar prompts that did not use the skill, nearest first.

        Once loaded, a skill serves the rest of its conversation unseen. A prompt that the model
        may have missed is left out: as a negative case, it would reward the miss.
        """
        used_in = {episode.conversation for episode in uses}
        theme = theme_of(_described(skill), positives)
        usual, last_chosen = _usual_terms(skill, positives), _last_chosen(skill.name, uses)
        scored = [
            (self._resemblance(words, theme), episode)
            for episode, words in self._recent
            if episode.conversation not in used_in and _passed_over(episode, skill.name)
            if episode.started_at <= last_chosen.get((episode.host, episode.model), -inf) + _DAY
            if 2 * len(words & usual) <= len(usual)
        ]
        # What fired the skill on another day is no prompt on which it must keep quiet.
        fired = SeenPrompts(episode.prompt for episode in uses)
        for score, episode in sorted(scored, key=lambda pair: -pair[0]):
            if score < _SIMILAR:
                return
            if score >= _MAYBE_MISSED:
                continue
            felt = reaction(episode, self._store.grades.latest(episode.id))
            if episode.ending == "answered" and felt != "corrected" and episode.prompt not in fired:
                yield bare_draft("similar", episode)


def _usual_terms(skill: Asset, prompts: Sequence[str]) -> set[str]:
    """The words with which the user mostly asks for the skill."""
    counts = Counter(term for prompt in prompts for term in terms(prompt))
    described = terms(_described(skill))
    return {t for t, n in counts.items() if 2 * n >= len(prompts) and (n > 1 or t in described)}


def _last_chosen(skill: str, uses: Sequence[Episode]) -> dict[tuple[str, str | None], float]:
    """When each model last chose the skill unasked, by host. `uses` is newest first."""
    return {
        (episode.host, episode.model): episode.started_at
        for episode in reversed(uses)
        if any(is_named(use.asset, skill) and not use.typed for use in episode.uses)
    }


def _standard(case: Case) -> str | None:
    """The adopted answer, where a replay could match it."""
    return case.reference if case.rubric else None


def _described(skill: Asset) -> str:
    return f"{skill.name} {skill.manifest.description}"


def _passed_over(episode: Episode, skill: str) -> bool:
    """Whether the model was offered the skill, was free to choose it, and did not."""
    return any(is_named(listed, skill) for listed in episode.offered or ()) and not any(
        use.typed or is_named(use.asset, skill) for use in episode.uses
    )
