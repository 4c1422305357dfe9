"""What a shadow verdict is compared with: the live model's result, and a person's label."""

from attrs import frozen

from skillgauge.cases.mining.drafting import is_named
from skillgauge.kernel import Episode, Grade
from skillgauge.kernel.episodes import ShadowVerdict
from skillgauge.production.grade_schema import wanted_relevance
from skillgauge.store import Store


@frozen(kw_only=True)
class Label:
    """Whether the subject should have fired, and the grade that says so."""

    relevant: bool
    shadow: int | None
    """The id of the verdict that was reviewed. None: the episode itself was graded."""
    revision: int


def model_result(episode: Episode, subject: str) -> bool | None:
    """Whether the live model found the subject relevant.

    None if it had no choice: the skill was not offered, or was typed.
    """
    if isinstance(relevant := episode.extra.get("relevant"), bool):
        return relevant
    if uses := [use for use in episode.uses if is_named(use.asset, subject)]:
        return True if any(not use.typed for use in uses) else None
    return False if any(is_named(name, subject) for name in episode.offered or ()) else None


def standing_label(store: Store, episode: Episode, verdict: ShadowVerdict) -> Label | None:
    """The label in the latest revision of the grade. If that withdraws the label, there is none."""
    grades = store.grades
    grade = grades.latest(episode.id, verdict.id) or grades.latest(episode.id)
    return label_of(grade, episode, verdict) if grade else None


def label_of(grade: Grade, episode: Episode, verdict: ShadowVerdict) -> Label | None:
    if grade.shadow is None:
        relevant = wanted_relevance(grade, model_result(episode, verdict.subject))
    elif grade.needs_regrade or grade.accepted is None or verdict.eligible is None:
        relevant = None
    else:
        relevant = verdict.eligible == grade.accepted
    if relevant is None:
        return None
    return Label(relevant=relevant, shadow=grade.shadow, revision=grade.revision)
