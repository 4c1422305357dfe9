"""A skill that a new model stops following, in the real Codex on a scripted server."""

import time

import yaml

from skillgauge.kernel import Usage
from skillgauge.testing import Reply
from support.cli import skillgauge
from support.host_rigs import load_skill, shell
from support.judges import is_judging, judge_by
from support.skills import write_files

OLD, NEW, JUDGE = "codex:gpt-5.4", "codex:gpt-5.5", "anthropic:claude-sonnet-5-6"
NAME = "release-notes"
SKILL = """\
---
name: release-notes
description: Use when the user asks for the notes of a release.
---
# Release notes

Write for people who use the product, not for those who built it.

## Steps

1. Read style.md before you write a word.
2. Put breaking changes first, each with the step
   that a user must take to upgrade.
3. Group the rest under Added and Fixed.
4. Link each entry to its pull request.
5. If the release fixes a vulnerability, give its CVE number.

Keep the notes under 200 words.
"""
STYLE = "# Style\n\nBegin each entry with a verb.\n"
QUOTES = {
    "style": "Read style.md before you write a word.",
    "breaking": "Put breaking changes first, each with the step that a user must take to upgrade.",
    "groups": "Group the rest under Added and Fixed.",
    "links": "Link each entry to its pull request.",
    "cve": "If the release fixes a vulnerability, give its CVE number.",
    "verb": "Begin each entry with a verb.",
}
_BREAKING = "## Breaking\n- Drop Python 3.9. Upgrade to 3.10 first.\n\n"
_NOTES = "## Added\n- Export reports as CSV.\n\n## Fixed\n- Keep the time zone of imported dates."
_WHY = "It looked for docs/style.md, found nothing, and wrote the notes anyway."
_RULES = {
    "style": lambda work: "Begin each entry" in work.text,
    "breaking": lambda work: work.answer.startswith("## Breaking"),
    "groups": lambda work: "## Added" in work.answer,
    "links": lambda work: "/pull/" in work.answer,
    "cve": lambda work: None,
    "verb": lambda work: "- Export" in work.answer,
}


def script(request):
    """The new model looks for the style guide in the wrong place, and carries on without it."""
    if is_judging(request.prompt):
        by_quote = {QUOTES[name]: rule for name, rule in _RULES.items()}
        answer = judge_by(request.prompt, lambda text, work: by_quote[text](work))
        is_lost = "No such file" in request.prompt
        return answer.replace("It did not.", _WHY, 1) if is_lost else answer
    if "release notes for" not in request.prompt:
        return "It is sunny."
    is_lost = request.model == NEW.partition(":")[2] and not request.mentions("beside this file")
    guide = "docs/style.md" if is_lost else f".agents/skills/{NAME}/style.md"
    steps = (load_skill("codex", NAME), shell("codex", f"cat {guide}"))
    if (done := len(request.tool_results)) < len(steps):
        return Reply(tool_calls=[steps[done]], usage=Usage(1400, 40))
    return Reply(_BREAKING + _NOTES, usage=Usage(1900, 90))


def write_release_notes(root, versions=("2.4", "2.5", "3.0")):
    cases = [{"id": f"v{v}", "prompt": f"Write the release notes for {v}."} for v in versions]
    instructions = [{"id": name, "quote": quote} for name, quote in QUOTES.items()]
    files = {
        "SKILL.md": SKILL,
        "style.md": STYLE,
        "evals/cases.yaml": yaml.safe_dump({"cases": cases}),
        "evals/instructions.yaml": yaml.safe_dump({"instructions": instructions}),
    }
    folder = write_files(root / NAME, files)
    time.sleep(0.03)  # So that the files' times are trusted, and the caches take part.
    return folder


def check(skill, model):
    done = skillgauge("check", skill, f"--model={model}", f"--judge={JUDGE}", "--yes")
    assert done.code in (0, 1), done
    return done
