"""A subscription in front of a script, which answers as Anthropic's and OpenAI's servers do."""

import threading
import time

from attrs import evolve

from skillgauge.testing import Reply

_CLAUDE = "anthropic-ratelimit-unified"


def claude_headers(status, resets_at, used=1.0, **more):
    fields = {
        "status": status,
        "reset": resets_at,
        "representative-claim": "five_hour",
        "5h-utilization": used,
        "5h-reset": resets_at,
    }
    return {f"{_CLAUDE}-{k.replace('_', '-')}": str(v) for k, v in (fields | more).items()}


def codex_headers(resets_at, used=1.0):
    fields = {"used-percent": 100 * used, "window-minutes": 300, "reset-at": resets_at}
    return {f"x-codex-primary-{name}": str(value) for name, value in fields.items()}


def limit_reached(host, resets_at):
    if host == "claude-code":
        return Reply(status=429, headers=claude_headers("rejected", resets_at))
    error = {"type": "usage_limit_reached", "plan_type": "plus", "resets_at": resets_at}
    return Reply(status=429, error=error, headers=codex_headers(resets_at))


def with_use(host, reply, used, resets_at):
    """The reply, with headers that say what share of the window is used."""
    reply = Reply(reply) if isinstance(reply, str) else reply
    if host == "claude-code":
        return evolve(reply, headers=claude_headers("allowed", resets_at, used))
    return evolve(reply, headers=codex_headers(resets_at, used))


class Subscription:
    """Serves each number of requests in `windows`, and then refuses all for `seconds`.

    After the last window there is no limit. `refused` counts the requests refused by each.
    """

    def __init__(self, host, script, windows, seconds):
        self._host, self._script, self._seconds = host, script, seconds
        self._left = list(windows)
        self._lock = threading.Lock()
        self.resets, self.refused = [], []

    def __call__(self, request):
        with self._lock:
            if self._left[:1] == [0]:
                del self._left[0]
                self.resets.append(int(time.time()) + self._seconds)
                self.refused.append(0)
            if self.resets and time.time() < self.resets[-1]:
                self.refused[-1] += 1
                return limit_reached(self._host, self.resets[-1])
            if self._left:
                self._left[0] -= 1
        return self._script(request)
