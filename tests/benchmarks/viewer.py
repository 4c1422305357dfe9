"""Each page of the viewer with 1,000 skills, against 100: the median of 15 requests, in turn."""

import os
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from statistics import median
from urllib.request import urlopen

from measuring import judge

sys.path.insert(0, str(Path(__file__).parents[1]))

from support.large_store import multiply
from support.viewed import Viewed

SKILL = "release-notes"
PAGES = ("/?", "/?q=notes&sort=cost", "/matrix?", "/drafts?", "/grades?")
PAGES += (f"/skill?name={SKILL}-7", f"/case?name={SKILL}-7&case=queue")


def seconds(url, page):
    origin, _, token = url.partition("/?")
    started = time.perf_counter()
    with urlopen(f"{origin}{page}&{token}") as response:
        response.read()
    return time.perf_counter() - started


if __name__ == "__main__":
    with ExitStack() as stack:
        urls = []
        for skills in (100, 1000):
            home = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            os.environ |= {"HOME": str(home), "SKILLGAUGE_HOME": str(home)}
            world = Viewed(home / "skills")
            world.compare("old", "new", SKILL)
            trials, started = multiply(home, SKILL, skills - 1), time.perf_counter()
            urls.append(stack.enter_context(world.gauge.view(port=0)))
            print(
                f"{skills} skills, {trials:,} trials: up in {time.perf_counter() - started:.1f} s"
            )
        met = []
        for page in PAGES:
            rounds = [[seconds(url, page) for url in urls] for _ in range(15)]
            small, large = map(median, zip(*rounds, strict=True))
            met.append(judge(f"{page} in {1000 * large:.0f} ms", large / small, 3))
    sys.exit(0 if all(met) else 1)
