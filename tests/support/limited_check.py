"""A `check` through a real host, on a subscription that reaches its limit twice."""

import re
import time
from datetime import datetime

from skillgauge.testing import Reply, ScriptedServer
from support.cli import skillgauge
from support.host_rigs import load_skill
from support.host_setup import KEY
from support.sandboxing import connect, target
from support.skills import contains, write_skill
from support.stores import query, stored_errors
from support.subscription import Subscription

_TASK = re.compile(r"Do the task of (skill-\d+)")


def log_in(host, url, home, monkeypatch, login):
    connect(host, url, home, monkeypatch, login=login)
    if (host, login) == ("claude-code", "key"):  # A subscription's key is a token.
        monkeypatch.delenv("ANTHROPIC_API_KEY")
        monkeypatch.setenv("CLAUDE_CODE_OAUTH_TOKEN", KEY)


def check_through_limits(host, login, number, home, folder, monkeypatch):
    """Checks `number` skills of one case, of which every second one fails it.

    The first limit stops the command, and the second is waited for. Returns the trials stored.
    """
    names = [f"skill-{n:03}" for n in range(number)]
    for name in names:
        case = {
            "id": "one",
            "prompt": f"Do the task of {name}.",
            "assertions": [contains("splendid")],
        }
        write_skill(folder / "skills", name, cases=[case])
    failing = set(names[1::2])

    def model(request):
        name = _TASK.search(request.prompt)[1]
        if not request.tool_results:
            return Reply(tool_calls=[load_skill(host, name)])
        return "no" if name in failing else "splendid"

    subscription = Subscription(host, model, [number + 1] * 2, seconds=3)
    with ScriptedServer(subscription) as server:
        log_in(host, server.url, home, monkeypatch, login)
        flags = ("--repeats=1", "--jobs=2", "--no-sandbox", "--yes", "--format=json")
        command = ("check", folder / "skills", "--model", target(host), *flags)
        stopped = skillgauge(*command)
        planned = stopped.json["plan"]["likely_calls"]
        assert (stopped.code, len(subscription.resets)) == (3, 1), stopped
        assert (
            datetime.fromisoformat(stopped.json["resets_at"]).timestamp() == subscription.resets[0]
        )
        time.sleep(max(0, subscription.resets[0] - time.time()))
        resumed = skillgauge(*command, "--wait")

    assert len(subscription.resets) == 2
    assert max(subscription.refused) <= 2, "only calls that were under way meet a limit"
    assert (resumed.code, resumed.json["resets_at"], stored_errors()) == (1, None, 0), resumed
    rates = {each["name"]: each["candidate"]["rate"] for each in resumed.json["assets"]}
    assert rates == {name: float(name not in failing) for name in names}
    assert all(each["chosen"]["rate"] == 1 for each in resumed.json["assets"])
    trials = stopped.json["calls"] + resumed.json["calls"]
    assert trials == planned == query("SELECT count(*) FROM trials")[0]
    return trials
