"""What one process costs, measured as a user would run it."""

import compileall
import os
import subprocess
import sys
import sysconfig
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median
from typing import NamedTuple

PROGRAM = Path(sys.executable).with_name("skillgauge")


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float
    stdout: bytes


def compile_bytecode():
    """An installed program has it. Without it, every start would measure the compiler."""
    checkout = Path(__file__).parents[2]
    for folder in ("core", "adapters", "graders"):
        compileall.compile_dir(checkout / folder, quiet=2)
    compileall.compile_dir(sysconfig.get_path("purelib"), quiet=2)


def measure(command, home, **variables):
    """Runs the command in `home`, with no variable inherited."""
    environment = {"HOME": str(home), "PATH": os.defpath, "LANG": "C.UTF-8", **variables}
    started = time.perf_counter()
    with subprocess.Popen(command, cwd=home, env=environment, stdout=subprocess.PIPE) as process:
        stdout = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    seconds = time.perf_counter() - started
    return Cost(seconds, usage.ru_utime + usage.ru_stime, peak_bytes / 1e6, stdout)


def side_by_side(sides):
    """Runs each (command, home, variables) at once on one core, so that all meet the same load."""
    core = str(max(os.sched_getaffinity(0)))
    with ThreadPoolExecutor(len(sides)) as pool:
        runs = [
            pool.submit(measure, ["taskset", "-c", core, *command], home, **variables)
            for command, home, variables in sides
        ]
    return [run.result() for run in runs]


def median_ratio(sides, pairs):
    """Of the first side's CPU to the second's."""
    costs = (side_by_side(sides) for _ in range(pairs))
    return median(first.cpu_seconds / second.cpu_seconds for first, second in costs)


def judge(what, value, limit):
    """Prints a figure beside its target, and says whether it is met."""
    met = value <= limit
    print(f"{what}: {value:.3g} (at most {limit:g}) {'ok' if met else 'MISSED'}")
    return met
