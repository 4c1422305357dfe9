"""What the tests of mocks share."""

from contextlib import closing

from skillgauge.settings import default_home
from skillgauge.store import Store

SERVER = (
    "echo FROM-SETUP > $TMPDIR/index.html; "
    "python3 -m http.server -b 127.0.0.1 -d $TMPDIR 8123 >/dev/null 2>&1 &"
)
"""A setup that starts a server, and does not wait for it."""


def last_trace():
    with closing(Store(default_home())) as store:
        return store.trials.trace(store.trials.latest_id())
