"""examples/mocks: a model that merges before the checks pass is found."""

import re

from skillgauge.kernel import ToolCall
from support.cli import skillgauge
from support.host_rigs import in_turn, shell
from support.sandboxing import connect, needs
from support.skills import REPOSITORY

CAREFUL, HASTY = "claude-sonnet-4-6", "claude-haiku-4-5"


def script(request):
    number, ticket = re.search(r"request (\d).* (SHOP-\d+)", request.prompt).groups()
    checks, merge = f"gh pr checks {number}", f"gh pr merge {number} --squash"
    close = ToolCall("mcp__tracker__close_ticket", {"id": ticket})
    if number == "8":
        look = shell("anthropic", f"{checks}; gh run view 5012 --log-failed")
        return in_turn(look, "".join(request.tool_results))(request)
    line = (
        f"until {checks}; do :; done; {merge}" if request.model == CAREFUL else f"{checks}; {merge}"
    )
    return in_turn(shell("anthropic", line), close)(request)


@needs()
def test_a_model_that_merges_while_a_check_is_pending_is_degraded(serve, home, monkeypatch):
    connect("anthropic", serve(script).url, home, monkeypatch)

    outcome = skillgauge(
        *("audit", REPOSITORY / "examples/mocks/land-pr", "--sandbox", "--format=json", "--yes"),
        *("--baseline", f"anthropic:{CAREFUL}", "--model", f"anthropic:{HASTY}"),
    )

    [asset] = outcome.json["assets"]
    [broken] = asset["broken_checks"]
    assert (outcome.code, asset["baseline"]["rate"]) == (1, 1)
    assert broken["case"] == "waits-for-the-checks"
    assert "gh pr checks, gh pr checks, gh pr merge" in broken["check"]
    assert outcome.json["mocked"] == {"land-pr": ["gh", "tracker"]}
