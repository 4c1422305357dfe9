"""A long run of the state machine that tests findings against a model of their rules.

    standings.py [STEPS [FIRST_SEED]]

Its stores are made in the temporary folder: set TMPDIR to one in memory. If it is stopped,
it reports the steps so far.
"""

import gc
import os
import signal
import sys
import tempfile
from collections import Counter
from contextlib import suppress
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from findings.machine import explore

HISTORIES_A_SEED = 20


def main(steps=20_000, seed=0):
    tally, failures = Counter(), 0
    gc.set_threshold(100_000)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with tempfile.TemporaryDirectory() as folder, suppress(KeyboardInterrupt):
        while (taken := sum(n for (group, _), n in tally.items() if group == "step")) < steps:
            print(f"seed {seed}, after {taken:,} steps", file=sys.stderr)
            try:
                explore(folder, tally, seed, HISTORIES_A_SEED, asks_all=False)
            except Exception as error:
                failures += 1
                print(repr(error), *getattr(error, "__notes__", ())[:1], sep="\n", flush=True)
            seed += 1
    for group in ("step", "opened", "closed"):
        own = Counter({name: n for (kind, name), n in tally.items() if kind == group})
        print(
            f"{group}: {own.total():,}", *(f"  {k} {n:,}" for k, n in own.most_common()), sep="\n"
        )
    seconds = sum(os.times()[:4])
    print(f"{tally['history', '']:,} histories, {failures} failed, {seconds:.0f} s of CPU")
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
