"""What `review` shows of a draft, an instruction, a shadow verdict or an episode."""

from collections.abc import Iterator, Mapping
from typing import Literal

from attrs import frozen

from skillgauge.cases.mining.drafting import MINED, SOURCES, needed_its_folder
from skillgauge.cases.review.criteria import STAKES, JudgedCriterion, case_of, score_of
from skillgauge.cases.review.drafts import as_editable
from skillgauge.cases.review.instructions import WaitingInstruction
from skillgauge.files.times import timestamp
from skillgauge.history.adoption import SIMULATED
from skillgauge.history.reactions import reaction
from skillgauge.kernel import Block, Case, Episode, Excerpt, Heading, Instruction, Report, Text
from skillgauge.kernel.cases import TRIED
from skillgauge.kernel.episodes import PROVENANCE, ShadowVerdict
from skillgauge.study import Stored

Kind = Literal["drafts", "shadows", "episodes", "instructions", "grades", "graded"]
Action = Literal["yes", "no", "flip", "edit", "skip", "undo", "quit"]


@frozen(kw_only=True)
class ReviewCard(Report):
    """One thing to decide. It is a report, so any sink can show it."""

    command = "review"
    kind: Kind
    id: str
    """The id of the case, the instruction or the episode."""
    asset: str | None
    choices: Mapping[Action, str]
    """What each decision means here. `skip`, `undo` and `quit` are always possible."""
    page: tuple[Block, ...]
    text: str = ""
    """What `edit` starts from. That decision comes with the new text."""

    def blocks(self) -> Iterator[Block]:
        return iter(self.page)


def draft_card(asset: str, case: Case, episode: Episode | None, *, stored: bool) -> ReviewCard:
    choices: dict[Action, str] = {"yes": "approve"}
    if stored:
        opposite = "a negative" if case.should_trigger else "a positive"
        choices |= {"no": "dismiss", "flip": f"approve as {opposite}"}
    if text := as_editable(case) if stored else "":
        choices["edit"] = "edit"
    page = tuple(_draft_page(asset, case, episode))
    return ReviewCard(
        kind="drafts",
        id=case.id,
        asset=asset,
        choices=choices,
        page=page,
        text=text,
    )


def stored_draft_card(stored: Stored, asset: str, case: Case) -> ReviewCard:
    sources = case.extra.get(PROVENANCE)
    episode = stored.context.store.episodes.get(sources[0]) if sources else None
    return draft_card(asset, case, episode, stored=True)


def _draft_page(asset: str, case: Case, episode: Episode | None) -> Iterator[Block]:
    should = "should" if case.should_trigger else "should not"
    yield Heading(f"Draft {case.id}: {asset} {should} fire")
    if episode:
        source = next((why for name, why in SOURCES.items() if name == case.extra.get(MINED)), "")
        yield Text(_origin(episode) + (f": {source}" if source else ""), "muted")
        if case.should_trigger and needed_its_folder(episode):
            yield Text("It worked on your files, which a replay does not have.", "warning")
    if TRIED in case.extra:
        yield Text("It was drafted for `check`, and counts unless you dismiss it.", "muted")
    yield Excerpt("prompt", case.prompt)
    yield from (Excerpt(each.path, each.content.decode(errors="replace")) for each in case.files)
    yield from (Excerpt("setup", command) for command in case.setup)
    yield from (Excerpt("the user then says", turn) for turn in case.turns)
    if case.reference:
        yield Excerpt("reference answer", case.reference)
    checks = [*map(str, case.assertions), *(f"judge: {each}" for each in case.rubric)]
    is_task = TRIED in case.extra and case.should_trigger
    otherwise = "the skill's instructions" if is_task else "only whether the skill is chosen"
    yield Excerpt("checks", "\n".join(checks) or otherwise)


def instruction_card(waiting: WaitingInstruction) -> ReviewCard:
    placed, reworded = waiting.placed, waiting.drafted.reworded
    page: list[Block] = [Heading(f"Instruction {placed.id} of {waiting.skill.name}")]
    choices: dict[Action, str] = {"yes": "approve", "no": "drop", "edit": "edit"}
    if not placed.file:
        del choices["yes"]
        page.append(Text("Its words are no longer in the skill, so it grades nothing.", "warning"))
    elif reworded:
        choices["yes"] = "accept the new wording"
        page.append(Text("It was reworded, and is graded as before until you accept.", "muted"))
    else:
        page.append(Text("A model wrote it. It grades drafted tasks unless you drop it.", "muted"))
    page.append(Excerpt(f"{placed.file}:{placed.line}" if placed.file else "quote", placed.quote))
    page.append(Excerpt("checks", _checks_of(placed)))
    if reworded:
        page.append(Excerpt("checks, if you accept", _checks_of(reworded)))
    return ReviewCard(
        kind="instructions",
        id=placed.id,
        asset=waiting.skill.name,
        choices=choices,
        page=tuple(page),
        text=waiting.editable,
    )


def _checks_of(instruction: Instruction) -> str:
    when = [f"when: {instruction.when}"] if instruction.when else []
    return "\n".join(
        [*when, *map(str, instruction.assertions), f"judge: {instruction.requirement}"]
    )


def criterion_card(stored: Stored, judged: JudgedCriterion) -> ReviewCard | None:
    """None if the trial was pruned or forgotten."""
    store = stored.context.store
    if not (store.trials.asset_of(judged.trial) and (case := case_of(stored, judged))):
        return None
    if own := store.rulings.get(judged.trial, judged.check):
        who, met, reason = "You", own.met, own.note
    else:
        score = score_of(stored, judged)
        who, met, reason = "The judge", bool(judged.met), score.detail if score else ""
    said = f"{who} {'passed' if met else 'failed'} it{': ' if reason else '.'}{reason}"
    page = (
        Heading(f"{judged.skill}, case {case.id}, trial {judged.trial} on {judged.target}"),
        Excerpt("prompt", case.prompt),
        Excerpt("answer", stored.trace(judged.trial).output or "(empty)"),
        Excerpt("criterion", judged.words),
        Text(f"{said} {STAKES[judged.stake]}".strip()),
    )
    return ReviewCard(
        kind="graded" if own else "grades",
        id=str(judged.trial),
        asset=judged.skill,
        choices={"no": "take back"} if own else {"yes": "agree", "no": "disagree"},
        page=page,
    )


def shadow_card(episode: Episode, verdict: ShadowVerdict) -> ReviewCard:
    would = "fired" if verdict.eligible else "kept quiet"
    page: list[Block] = [
        Heading(f"Shadow: {verdict.subject} would have {would}"),
        Text(_origin(episode), "muted"),
        badge(verdict),
        Excerpt("prompt", episode.prompt),
    ]
    if verdict.eligible:
        page.append(Excerpt("the answer that you got", episode.output or "(none)"))
        page.append(Excerpt("what it would have said", verdict.output or "(nothing)"))
    if simulated := verdict.extra.get(SIMULATED):
        page.append(Excerpt("what it tried to do (not done)", "\n".join(simulated)))
    return ReviewCard(
        kind="shadows",
        id=episode.id,
        asset=verdict.subject,
        choices={"yes": "accept", "no": "override"},
        page=tuple(page),
    )


def episode_card(episode: Episode, shadow: ShadowVerdict | None) -> ReviewCard:
    used = ", ".join(dict.fromkeys(use.asset for use in episode.uses))
    page: list[Block] = [
        Heading("Episode" + (f" with {used}" if used else "")),
        Text(f"{_origin(episode)}: {episode.ending}; by heuristic, {reaction(episode)}", "muted"),
        *([badge(shadow)] if shadow else []),
        Excerpt("prompt", episode.prompt or "(none)"),
        Excerpt("answer", episode.output or "(none)"),
        *([Excerpt("next prompt", episode.next_prompt)] if episode.next_prompt else []),
    ]
    return ReviewCard(
        kind="episodes",
        id=episode.id,
        asset=used or None,
        choices={"yes": "good", "no": "bad"},
        page=tuple(page),
    )


def badge(verdict: ShadowVerdict) -> Text:
    """A shadow verdict in one line.

    What the verdict does not say is left out, not shown as certain or as zero.
    """
    label = f"[shadow {verdict.subject}, advisory]"
    if verdict.eligible is None:
        return Text(f"{label} no verdict: {verdict.error or 'none was recorded'}", "warning")
    parts = ["eligible" if verdict.eligible else "not eligible"]
    if verdict.probability is not None:
        parts.append(f"p = {verdict.probability:.2f}")
    if verdict.uncertain is not None:
        parts.append("uncertain" if verdict.uncertain else "confident")
    if verdict.reason:
        parts.append(verdict.reason)
    match verdict.extra:
        case {"details": {"bands": dict(bands)}} if bands:
            parts.append("bands: " + ", ".join(f"{band} {share}" for band, share in bands.items()))
    return Text(f"{label} {'; '.join(parts)}", "warning" if verdict.uncertain else "plain")


def _origin(episode: Episode) -> str:
    day = timestamp(episode.started_at).partition("T")[0]
    return ", ".join(filter(None, (episode.host, day, episode.model)))
