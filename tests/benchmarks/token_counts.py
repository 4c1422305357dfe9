"""Our token counts, ccusage's and the server's bill, on transcripts that the real hosts write.

Usage: token_counts.py PATH_TO_CCUSAGE. It reads five of the seven hosts.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from skillgauge import Gauge
from skillgauge.kernel import Usage
from support.real_hosts import RealHost
from support.skills import write_skill

HOSTS = ("claude-code", "codex", "opencode", "copilot", "gemini")
KEYS = ("inputTokens", "outputTokens", "cacheReadTokens", "cacheCreationTokens")


def by_ccusage(program, host, home):
    path = os.pathsep.join((os.path.dirname(shutil.which("node")), os.defpath))
    command = [program, host.removesuffix("-code"), "daily", "--json", "--offline"]
    output = subprocess.check_output(command, env={"HOME": str(home), "PATH": path})
    return Usage(*map(json.loads(output)["totals"].get, KEYS))


def main(program, *hosts):
    agrees = True
    for name in hosts or HOSTS:
        with tempfile.TemporaryDirectory() as scratch:
            home = Path(scratch, "home")
            (work := home / "work").mkdir(parents=True)
            with chdir(work), RealHost(name, home) as host:
                write_skill(home / host.skills_folder, "haiku")
                host.say("A haiku on rain", host.load("haiku"), host.shell("true"), "Rain.")
                host.say("Another", "Snow.", fork=True)  # Where there is no fork, it resumes.
            own = Gauge(home=home / "store", machine=host.machine).usage(host=name).totals
            ours = Usage(
                own.input_tokens, own.output_tokens, own.cache_read_tokens, own.cache_write_tokens
            )
            theirs = by_ccusage(program, name, home)
        counts = (each.prompt_tokens + each.output_tokens for each in (host.billed, ours, theirs))
        print("{}: billed {}, ours {}, ccusage {}".format(name, *counts), flush=True)
        agrees &= ours == host.billed
    return 0 if agrees else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
