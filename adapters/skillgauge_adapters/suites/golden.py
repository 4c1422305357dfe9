"""A Skill Auditor's `golden/NAME.json`."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from skillgauge.kernel import Case
from skillgauge_adapters.suites.documents import each_case, keys_of, load, located
from skillgauge_adapters.suites.fields import Fields

_UNFINISHED = re.compile(r"\W*TODO\b")


class GoldenReader:
    name = "golden"

    def find(self, evals: Path) -> Iterable[Path]:
        """Find nothing: these suites live beside the auditor, not in an asset's folder."""
        return ()

    def read(self, path: Path, root: Path) -> Sequence[Case] | None:
        document = load(path) if path.suffix.lower() == ".json" else None
        if not {"skill", "cases"} <= keys_of(document):
            return None
        with located(path):
            suite = Fields(document, "a golden set", 1)
            entries = suite.items("cases")
            if any(keys_of(entry) & {"prompt", "question"} for entry in entries):
                return None
            skill = suite.text("skill").strip()
            curated = suite.flag("curated", False)
            is_draft = suite.flag("draft", False)

        def read_case(fields: Fields, number: int) -> Case:
            prompt = fields.text("input")
            expected, judge = fields.optional("expected"), fields.optional("judge")
            polarity = (fields.optional("polarity") or "positive").strip().lower()
            if polarity not in ("positive", "negative"):
                raise fields.error("polarity", "must be positive or negative")
            unfinished = any(_UNFINISHED.match(text or "") for text in (prompt, expected, judge))
            draft = fields.flag("draft", is_draft) or unfinished
            # `expected` is prose about a good answer, not text to look for.
            rubric = (
                [judge] if judge else ([f"The answer agrees with: {expected}"] if expected else [])
            )
            return Case(
                id=(fields.optional("id") or str(number)).strip(),
                prompt=prompt,
                should_trigger=polarity == "positive",
                rubric=tuple(rubric) if polarity == "positive" else (),
                reference=expected,
                skill=skill,
                draft=draft and not fields.flag("curated", curated),
                extra=fields.rest(),
                origin=f"{path}:{fields.line}",
            )

        return each_case(path, entries, read_case)
