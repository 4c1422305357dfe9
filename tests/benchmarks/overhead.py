"""What `skillgauge run` costs beyond a bare asyncio loop over the SDK, on a loopback server.

Both sides are whole processes, start-up included, run at once on one core. A figure is the median
ratio of their CPU. The server's counts for neither. Where `promptfoo` and Inspect AI's `inspect`
are on PATH, they get the same cases, each in its default set-up.

    python tests/benchmarks/overhead.py [anthropic|openai]
"""

import json
import os
import shutil
import sys
import tempfile
from pathlib import Path
from statistics import median

from measuring import PROGRAM, compile_bytecode, judge, side_by_side

from skillgauge.testing import ScriptedServer

SKILLS, CASES, JOBS, ROUNDS, RIVALS_ROUNDS = 20, 50, 32, 7, 3
TRIALS = SKILLS * CASES
RUNNER = sys.argv[1] if sys.argv[1:] else "anthropic"
# One with a list price, so that costs are worked out too.
MODEL = {"anthropic": "claude-sonnet-4-6", "openai": "gpt-5.5"}[RUNNER]
BODY = "Answer in one short paragraph. " * 60
ANSWER = "All is ok. " * 40

CLIENT, CALL, TEXT = {
    "anthropic": (
        "AsyncAnthropic",
        f"messages.create(model={MODEL!r}, max_tokens=1024, system={BODY!r}, messages=[task])",
        "content[0].text",
    ),
    "openai": (
        "AsyncOpenAI",
        f"chat.completions.create(model={MODEL!r}, messages=[system, task])",
        "choices[0].message.content",
    ),
}[RUNNER]
BARE_LOOP = f"""
import asyncio, {RUNNER}

async def main():
    slots, system = asyncio.Semaphore({JOBS}), dict(role="system", content={BODY!r})
    async with {RUNNER}.{CLIENT}() as client:
        async def trial(number):
            task = dict(role="user", content=f"task {{number}}")
            async with slots:
                reply = await client.{CALL}
            return "ok" in reply.{TEXT}
        assert all(await asyncio.gather(*map(trial, range({TRIALS}))))

asyncio.run(main())
"""
INSPECT_TASK = f"""
from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.scorer import includes
from inspect_ai.solver import generate, system_message

@task
def tasks():
    samples = [Sample(input=f"task {{n}}", target="ok") for n in range({TRIALS})]
    return Task(samples, solver=[system_message({BODY!r}), generate()], scorer=includes())
"""
CHAT = [{"role": "system", "content": BODY}, {"role": "user", "content": "{{task}}"}]
PROMPTFOO_CONFIG = {
    "prompts": ["file://chat.json"],
    "providers": [f"anthropic:messages:{MODEL}"],
    "defaultTest": {"assert": [{"type": "icontains", "value": "ok"}]},
    "tests": [{"vars": {"task": f"task {number}"}} for number in range(TRIALS)],
}
RIVALS = {
    "promptfoo": ["eval", "-c", "config.json", "-j", str(JOBS), "--no-table", "--no-progress-bar"],
    "inspect": [
        *("eval", "tasks.py", f"--model=anthropic/{MODEL}", "--display=none"),
        *(f"--max-connections={JOBS}", "--max-tokens=1024"),
    ],
}
OFFLINE = ("DO_NOT_TRACK", "PROMPTFOO_DISABLE_TELEMETRY", "PROMPTFOO_DISABLE_UPDATE")


def write_skills(root):
    case = "- id: case-{0}\n  prompt: task {0}\n  assertions: [{{type: contains, target: ok}}]\n"
    for name in (f"skill-{number}" for number in range(SKILLS)):
        (root / name / "evals").mkdir(parents=True)
        (root / name / "SKILL.md").write_text(
            f"---\nname: {name}\ndescription: Tasks.\n---\n{BODY}"
        )
        suite = "cases:\n" + "".join(map(case.format, range(CASES)))
        (root / name / "evals" / "cases.yaml").write_text(suite)


def beside_the_loop(server, command, trials=TRIALS):
    """Its cost, and the bare loop's. In a new home, so that no stored answer is reused."""
    variables = {f"{RUNNER.upper()}_BASE_URL": server.url, f"{RUNNER.upper()}_API_KEY": "dummy-key"}
    variables |= dict.fromkeys(OFFLINE, "1") | {"PATH": os.environ["PATH"]}
    with tempfile.TemporaryDirectory() as home:
        write_skills(Path(home, "skills"))
        Path(home, "tasks.py").write_text(INSPECT_TASK)
        Path(home, "chat.json").write_text(json.dumps(CHAT))
        Path(home, "config.json").write_text(json.dumps(PROMPTFOO_CONFIG))
        sides = (command, [sys.executable, "-c", BARE_LOOP])
        costs = side_by_side([(each, home, variables) for each in sides])
    assert len(server.requests) == trials + TRIALS
    server.requests.clear()
    return costs


def skillgauge(server, repeats):
    flags = [f"--model={RUNNER}:{MODEL}", f"--jobs={JOBS}", f"--repeats={repeats}", "--yes"]
    trials = TRIALS * repeats
    cost, bare = beside_the_loop(
        server, [PROGRAM, "run", "skills", *flags, "--format=json"], trials
    )
    assert sum(asset["passed"] for asset in json.loads(cost.stdout)["assets"]) == trials
    return cost, bare


def summarise(name, pairs):
    ratios = sorted(own.cpu_seconds / bare.cpu_seconds for own, bare in pairs)
    peak = max(own.megabytes for own, _ in pairs)
    print(f"{name}: {median(ratios):.2f} ({ratios[0]:.2f} to {ratios[-1]:.2f}), {peak:.0f} MB")
    return median(ratios), peak


def main():
    compile_bytecode()
    with ScriptedServer(lambda request: ANSWER) as server:
        ratio, peak = summarise("skillgauge", [skillgauge(server, 1) for _ in range(ROUNDS)])
        tenfold, _ = summarise("with ten times the trials", [skillgauge(server, 10)])
        for name, words in RIVALS.items():
            if RUNNER == "anthropic" and (program := shutil.which(name)):
                runs = range(RIVALS_ROUNDS)
                summarise(name, [beside_the_loop(server, [program, *words]) for _ in runs])
    met = [
        judge("CPU against the bare loop", ratio, 1.15 if RUNNER == "anthropic" else 1.3),
        judge("megabytes", peak, 150),
        judge("CPU of ten times the trials", tenfold / ratio, 10),
    ]
    return all(met)


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
