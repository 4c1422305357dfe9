"""`cases list` on 400 skills and 1,500 cases, against parsing the same suite files."""

import json
import sys
import tempfile
import time
from pathlib import Path

import yaml

from skillgauge import Gauge

TARGET = 3
TEXT = "Explain why the pods of service {} restart, and what to check first. " * 3


def write(root):
    """A quarter each of four formats, two of them in trees of tests."""
    files = {}
    for number in range(400):
        name, size = f"skill-{number}", 4 if number < 300 else 3
        prompts = [TEXT.replace("{}", f"{number}-{n}") for n in range(size)]
        folder = f"plugins/p{number % 10}/skills/{name}"
        files[f"{folder}/SKILL.md"] = f"---\nname: {name}\ndescription: Helps.\n---\n{TEXT * 20}"
        criteria = [
            f"It names cause {n} of the restarts, with a command that shows it." for n in range(4)
        ]
        pattern = f"(?i)cause {number}|restart"
        if number % 4 == 0:
            cases = [{"id": n, "prompt": p, "assertions": criteria} for n, p in enumerate(prompts)]
            files[f"{folder}/evals/evals.json"] = json.dumps({"evals": cases}, indent=2)
            continue
        if number % 4 == 1:
            checks = [{"type": "matches_regex", "target": pattern}]
            cases = [
                {"id": n, "prompt": p, "assertions": checks, "rubric": [*criteria]}
                for n, p in enumerate(prompts)
            ]
            path, document = f"{folder}/evals/cases.yaml", {"cases": cases}
        elif number % 4 == 2:
            graders = [{"type": "output-matches", "config": {"pattern": pattern}}]
            cases = [
                {"name": p[30:45], "prompt": p, "graders": graders, "rubric": criteria}
                for p in prompts
            ]
            path, document = f"evals/p{number % 10}/{name}/eval.yaml", {"stimuli": cases}
        else:
            checks = [{"type": "output_matches", "pattern": pattern}]
            cases = [
                {"name": p[30:45], "prompt": p, "assertions": checks, "rubric": criteria}
                for p in prompts
            ]
            path, document = f"tests/p{number % 10}/{name}/eval.yaml", {"scenarios": cases}
        files[path] = yaml.safe_dump(json.loads(json.dumps(document)))
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return [root / name for name in files if not name.endswith(".md")]


def least(work):
    times = []
    for _ in range(5):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def main():
    with tempfile.TemporaryDirectory() as folder:
        suites = write(root := Path(folder, "repository"))
        gauge = Gauge(home=Path(folder, "store"))
        report = gauge.list_cases(root)
        assert (len(report.cases), report.warnings) == (1500, ())

        def parse(loader):
            for path in suites:
                text = path.read_text()
                json.loads(text) if path.suffix == ".json" else yaml.load(text, loader)

        ours = least(lambda: gauge.list_cases(root).to_dict())
        plain, fast = (
            least(lambda each=each: parse(each)) for each in (yaml.SafeLoader, yaml.CSafeLoader)
        )
    print(
        f"{ours / plain:.2f}× yaml.safe_load (target {TARGET}×), {ours / fast:.1f}× libyaml; "
        f"{ours:.2f} s"
    )
    return int(ours > TARGET * plain)


if __name__ == "__main__":
    sys.exit(main())
