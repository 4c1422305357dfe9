"""Whether a skill's trials hand it to the model, or only offer it."""

from collections.abc import Sequence

from skillgauge.kernel.targets import Target
from skillgauge.kernel.trials import Mode
from skillgauge.replay.session import Session
from skillgauge.study.subjects import Subject


def mode_for(session: Session, subject: Subject, targets: Sequence[Target], usual: Mode) -> Mode:
    """Tasks offer the skill, so that the same trial also shows whether it is chosen."""
    is_offered = subject.has_only_tasks and session.options.mode is None
    return "offered" if is_offered and can_be_chosen(session, subject, targets) else usual


def can_be_chosen(session: Session, subject: Subject, targets: Sequence[Target]) -> bool:
    can_offer = all("offered" in session.connection(target).modes for target in targets)
    return can_offer and subject.snapshot.kind == "skill" and not subject.snapshot.manual
