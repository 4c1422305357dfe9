"""What kind of case one episode makes for a skill."""

import re
from typing import Literal, NamedTuple

from attrs import evolve

from skillgauge.history.prompts import terms
from skillgauge.history.reactions import reaction
from skillgauge.kernel import Case, Episode, Grade
from skillgauge.kernel.episodes import PROVENANCE
from skillgauge.store.inputs import digest

Source = Literal["corrected", "adopted", "typed", "fired", "similar"]

SOURCES: dict[Source, str] = {
    "corrected": "you pushed back on the answer",
    "adopted": "you went on without pushback",
    "typed": "you had to invoke the skill by hand",
    "fired": "the model chose the skill",
    "similar": "a similar prompt, on which the skill did not fire",
}
"""The sources of cases, by priority. If two episodes have the same prompt, the one from the earlier
source makes the case."""

MINED = "mined"
"""The key in `Case.extra` for its source."""
CORRECTION = "correction"
"""The key in `Grade.payload` for what the person says was wrong."""

_MAX_CORRECTION = 1000
_AS_GOOD = (
    "The answer serves the task as well as the reference answer: it is of the same kind and form, "
    "and contradicts none of its facts. The wording may differ."
)
_HEEDS = "The answer would not draw this correction, which the user gave to an earlier one: {}"
_CHANGES_FILES = re.compile("edit|write|patch", re.IGNORECASE)
_NAMES_FILES = re.compile(
    r"(?<![\w/:])(?:@|~/|\.{0,2}/)\w|\w\.[a-z]{2,4}\b"
    r"|\b(?:my|our|this|these|the) (?:\w+ )?"
    r"(?:repo\w*|project|code\w*|files?|folder|branch|changes|diff|commits?|tests|pr)\b"
    r"|\b(?:arquivo|projeto|reposit[óo]rio)|文件|[项項]目|[仓倉][库庫]|ファイル|プロジェクト|リポジトリ",
    re.IGNORECASE,
)


class MinedDraft(NamedTuple):
    source: Source
    episode: Episode
    case: Case


def is_named(listed: str, skill: str) -> bool:
    """A host lists a plugin's skill as `plugin:skill`."""
    return skill in (listed, listed.partition(":")[2])


def bare_draft(source: Source, episode: Episode, *also_from: Episode) -> MinedDraft:
    """A draft case that tests only whether the skill is chosen."""
    case = Case(
        id=f"mined-{digest(episode.id)[:8]}",
        prompt=episode.prompt,
        should_trigger=source != "similar",
        draft=True,
        extra={MINED: source, PROVENANCE: [each.id for each in (episode, *also_from)]},
    )
    return MinedDraft(source, episode, case)


def draft_of_use(episode: Episode, skill: str, grade: Grade | None) -> MinedDraft:
    uses = [use for use in episode.uses if is_named(use.asset, skill)]
    typed = any(use.typed for use in uses)
    # An answer says nothing of a skill that failed to load.
    felt = "unknown" if all(use.failed for use in uses) else reaction(episode, grade)
    if felt == "corrected":
        draft = bare_draft("corrected", episode)
        said = _correction(episode, grade)
        rubric = (_HEEDS.format(said),) if terms(said) else ()
        return draft._replace(case=evolve(draft.case, rubric=rubric))
    if felt == "unknown" or not episode.output.strip():
        return bare_draft("typed" if typed else "fired", episode)
    draft = bare_draft("typed" if typed else "adopted", episode)
    rubric = () if needed_its_folder(episode) else (_AS_GOOD,)
    return draft._replace(case=evolve(draft.case, reference=episode.output, rubric=rubric))


def needed_its_folder(episode: Episode) -> bool:
    """Whether the episode relied on the files in its folder.

    A trial's workspace is empty, so no model could give such an answer again.
    """
    return any(map(_CHANGES_FILES.search, episode.tools)) or bool(
        episode.tools and _NAMES_FILES.search(episode.prompt)
    )


def _correction(episode: Episode, grade: Grade | None) -> str:
    if grade and (noted := grade.payload.get(CORRECTION)):
        return str(noted)[:_MAX_CORRECTION]
    # Where only the grade says that it was bad, the next prompt is about something else.
    said = episode.next_prompt if reaction(episode) == "corrected" else None
    return (said or "").strip()[:_MAX_CORRECTION]
