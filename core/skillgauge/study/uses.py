"""Which skills the user's transcripts show in use."""

import time
from collections.abc import Mapping

from skillgauge.files.times import DAY
from skillgauge.history.transcripts import catch_up
from skillgauge.replay.session import Session


def recent_uses(session: Session, days: float) -> Mapping[str, int] | None:
    """The number of recent requests that used each skill, by name.

    None if no transcript shows any use.
    """
    session.warnings += catch_up(session.context).warnings
    sums = session.context.store.sums
    return sums.episodes_by_skill(time.time() - days * DAY) if sums.episodes_by_skill() else None
