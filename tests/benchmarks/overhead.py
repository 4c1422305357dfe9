"""What `skillgauge run` costs beyond a bare asyncio loop over the SDK, on a loopback server.

Both sides are whole processes, start-up included. The server's CPU counts for neither.

    python tests/benchmarks/overhead.py [anthropic|openai]
"""

import json
import sys
import tempfile
from pathlib import Path

from measuring import PROGRAM, compile_bytecode, judge, measure

from skillgauge.testing import ScriptedServer

SKILLS, CASES, JOBS, ROUNDS = 20, 50, 32, 7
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


def write_skills(root):
    case = "- id: case-{0}\n  prompt: task {0}\n  assertions: [{{type: contains, target: ok}}]\n"
    for name in (f"skill-{number}" for number in range(SKILLS)):
        (root / name / "evals").mkdir(parents=True)
        (root / name / "SKILL.md").write_text(
            f"---\nname: {name}\ndescription: Tasks.\n---\n{BODY}"
        )
        suite = "cases:\n" + "".join(map(case.format, range(CASES)))
        (root / name / "evals" / "cases.yaml").write_text(suite)


def replay(server, command, trials):
    """In a new home, so that no stored trial is reused."""
    with tempfile.TemporaryDirectory() as home:
        write_skills(Path(home, "skills"))
        way = {f"{RUNNER.upper()}_BASE_URL": server.url, f"{RUNNER.upper()}_API_KEY": "dummy-key"}
        cost = measure(command, home, **way)
    assert len(server.requests) == trials
    server.requests.clear()
    return cost


def skillgauge(server, repeats):
    flags = [f"--model={RUNNER}:{MODEL}", f"--jobs={JOBS}", f"--repeats={repeats}", "--yes"]
    cost = replay(server, [PROGRAM, "run", "skills", *flags, "--format=json"], TRIALS * repeats)
    assert sum(asset["passed"] for asset in json.loads(cost.stdout)["assets"]) == TRIALS * repeats
    return cost


def summarise(name, costs):
    # A busy neighbour only ever adds time, so the least is the steadiest figure.
    cpu, peak = min(c.cpu_seconds for c in costs), max(c.megabytes for c in costs)
    print(f"{name}: {cpu:.2f} s of CPU (the least of {len(costs)}), {peak:.0f} MB")
    return cpu, peak


def main():
    compile_bytecode()
    bare, ours = [], []
    with ScriptedServer(lambda request: ANSWER) as server:
        # In turns, so that both meet the same load.
        for _ in range(ROUNDS):
            bare.append(replay(server, [sys.executable, "-c", BARE_LOOP], TRIALS))
            ours.append(skillgauge(server, repeats=1))
        tenfold = [skillgauge(server, repeats=10)]
    bare_cpu, _ = summarise(f"bare loop, {TRIALS:,} trials", bare)
    cpu, peak = summarise(f"skillgauge, {TRIALS:,} trials", ours)
    tenfold_cpu, _ = summarise(f"skillgauge, {10 * TRIALS:,} trials", tenfold)
    met = [
        judge("CPU against the bare loop", cpu / bare_cpu, 1.3),
        judge("megabytes", peak, 150),
        judge("CPU of ten times the trials", tenfold_cpu / cpu, 10),
    ]
    return all(met)


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
