"""What caching the conversation saves on a trial of 20 steps, each of which reads 14 KB."""

import os
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from measuring import judge

from skillgauge import Gauge, ReplayOptions
from skillgauge.kernel import ToolCall
from skillgauge.testing import Reply, ScriptedServer
from support.prompt_cache import input_ratio
from support.skills import say_ok_cases, write_skill

STEPS = 20


def script(asked):
    read = ToolCall("Read", {"file_path": "notes.txt"})
    return Reply(tool_calls=[read]) if len(asked.tool_results) < STEPS - 1 else "ok"


def main():
    with tempfile.TemporaryDirectory() as root, ScriptedServer(script) as server:
        os.environ.clear()
        os.environ.update(HOME=root, PATH=os.defpath)
        os.environ.update(ANTHROPIC_BASE_URL=server.url, ANTHROPIC_API_KEY="dummy-key")
        cases = [say_ok_cases(1)[0] | {"files": {"notes.txt": "A line of notes.\n" * 824}}]
        skill = write_skill(Path(root, "skills"), body="Say ok. " * 600, cases=cases)
        options = ReplayOptions(sandbox=True, repeats=1)
        Gauge(home=Path(root, "store")).run(skill, model="anthropic:m", options=options)
    assert len(server.requests) == STEPS
    return judge("input cost / with only the system cached", input_ratio(server.requests), 0.25)


if __name__ == "__main__":
    sys.exit(not main())
