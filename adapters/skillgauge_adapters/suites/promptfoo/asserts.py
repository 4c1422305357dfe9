"""promptfoo's assertions, as our checks."""

import json
import re
from collections.abc import Mapping
from pathlib import Path

from attrs import frozen

from skillgauge.files.text import read_text
from skillgauge.kernel import ANSWER_FILE, COMMAND, MAX_WEIGHT, TRIGGER
from skillgauge_adapters.suites.builder import CHECKS_FOLDER, CaseBuilder
from skillgauge_adapters.suites.checks import add_pattern
from skillgauge_adapters.suites.fields import FieldError, Fields

FILE = "file://"
_VARIABLE = re.compile(r"\{\{\s*(\w+)\s*(?:\|\s*(?:safe|trim)\s*)?\}\}")
_CONTAINS = re.compile(r"(?P<any_case>i)?contains(?:-(?P<how>all|any))?")
_JUDGED = {
    "llm-rubric": "{}",
    "g-eval": "{}",
    "model-graded-closedqa": "{}",
    "factuality": "The answer is consistent with this: {}",
}
_NEEDS_MORE = re.compile(
    r"require\s*\(|\bimport\b(?! (re|json)\b)|context(?!\.vars|\[.vars|\s*[,):=])|process\."
)
_SCRIPTS = {
    "javascript": (
        "node",
        "const check = {function};\n"
        "Promise.resolve(check(require('fs').readFileSync(0, 'utf8'), {{vars: "
        "{variables}}})).then(r => {{\n"
        "  const passed = typeof r === 'number' ? {number} : typeof r === 'object' && r ? "
        "r.pass : r;\n"
        "  console.log(r?.reason ?? ''); process.exit(Boolean(passed) === {wanted} ? 0 : 1); "
        "}});\n",
    ),
    "python": (
        "python3",
        "import json, math, re, sys\n{function}\n"
        "r = get_assert(sys.stdin.read(), {{'vars': json.loads({variables!r})}})\n"
        "passed = r.get('pass', r.get('pass_')) if isinstance(r, dict) else r if "
        "isinstance(r, bool) else {number}\n"
        "sys.exit(json.dumps(bool(passed)) != '{wanted}')\n",
    ),
}


def filled(template: str, values: Mapping[str, str]) -> str:
    """Fill in a template's plain variables and nothing else, since a template is also code."""
    if re.search(r"\{\{|\{%", _VARIABLE.sub("", template)):
        raise FieldError(1, "its template has more than plain {{variables}}")
    return _VARIABLE.sub(lambda found: values.get(found[1].lower(), ""), template)


@frozen
class Asserts:
    builder: CaseBuilder
    base: Path
    values: Mapping[str, str]
    is_routing: bool
    """Whether the answer is the name of the skill that should be chosen."""

    def add_all(self, test: Fields, usual: Fields) -> None:
        options, builder = test.section("options"), self.builder
        layers = [test] if options.flag("disable_default_asserts", False) else [usual, test]
        if options.value("transform") or usual.section("options").value("transform"):
            builder.block("its `transform` is code that changes the answer before it is checked")
        for each in (each for layer in layers for each in layer.sections("assert")):
            self._add(each)
        builder.pass_mark = test.number("threshold", 1, usual.number("threshold", 1, 0)) or None
        builder.block_for(["provider_output"], test)

    def _add(self, fields: Fields) -> None:
        written = fields.text("type").strip().lower()
        kind, is_negated = written.removeprefix("not-"), written.startswith("not-")
        weight = fields.number("weight", MAX_WEIGHT, 1.0)
        if not weight:
            return  # promptfoo only records it.
        if fields.value("transform"):
            self.builder.cannot_run(written, "its `transform` is code")
        elif kind == "assert-set" and not fields.value("threshold"):
            for each in fields.sections("assert"):
                self._add(each)
        elif kind == "skill-used" or (self.is_routing and self._names_a_skill(kind, fields)):
            self._add_skills(fields, is_negated, weight)
        elif kind in _SCRIPTS:
            self._add_script(kind, fields, is_negated, weight)
        elif kind in _JUDGED:
            opening = "This is not so: " if is_negated else ""
            criteria = self._texts(fields)
            for text in criteria:
                self.builder.criterion(opening + _JUDGED[kind].format(text), weight / len(criteria))
        elif not self._add_text(kind, fields, is_negated, weight):
            self.builder.cannot_run(written)

    def _names_a_skill(self, kind: str, fields: Fields) -> bool:
        is_exact = kind == "equals" or _CONTAINS.fullmatch(kind)
        return bool(is_exact) and all(
            re.fullmatch(r"[\w:-]+", each) for each in self._texts(fields)
        )

    def _add_skills(self, fields: Fields, is_negated: bool, weight: float) -> None:
        builder = self.builder
        if details := fields.section_or_none("value"):
            if not (names := details.texts("name")):
                builder.cannot_run("skill-used", "it names no skill, but a pattern")
            is_negated ^= details.whole("max") == 0
        else:
            names = self._texts(fields)
        if is_negated:
            builder.forbids += names
        elif [name.lower() for name in names] == ["none"]:
            builder.is_negative = True
        else:
            builder.expects += names
            builder.weights |= {TRIGGER: weight} if weight != 1 else {}

    def _add_text(self, kind: str, fields: Fields, is_negated: bool, weight: float) -> bool:
        builder = self.builder
        if kind == "is-json" and not is_negated:
            schema = fields.value("value")
            builder.check("json_schema", schema if isinstance(schema, dict) else {}, weight)
            return True
        if isinstance(fields.value("value"), dict):
            return False
        if contains := _CONTAINS.fullmatch(kind):
            texts, flags = self._texts(fields), "is" if contains["any_case"] else "s"
            if contains["how"] and isinstance(fields.value("value"), str):
                texts = [each.strip() for each in texts[0].split(",")]
            if len(texts) == 1:
                own = "not_contains" if is_negated else "contains"
                builder.check(
                    own, texts[0], weight, case_sensitive=not contains["any_case"] or None
                )
            elif contains["how"] == "any":
                add_pattern(
                    builder, "|".join(map(re.escape, texts)), weight, is_negated, flags=flags
                )
            else:
                every = r"\A" + "".join(f"(?=.*{re.escape(text)})" for text in texts)
                add_pattern(builder, every, weight, is_negated, flags=flags)
        elif kind in ("regex", "equals", "starts-with"):
            text = self._texts(fields)[0]
            whole = {
                "regex": text,
                "equals": rf"\A{re.escape(text)}\Z",
                "starts-with": rf"\A{re.escape(text)}",
            }
            add_pattern(builder, whole[kind], weight, is_negated, flags="")
        else:
            return False
        return True

    def _add_script(self, kind: str, fields: Fields, is_negated: bool, weight: float) -> None:
        written = fields.text("value").strip()
        label, is_file = f"{kind} {written[:60]!r}", written.startswith(FILE)
        path = self.builder.find(written.removeprefix(FILE), self.base) if is_file else None
        source = read_text(path) if path else written
        if (
            (is_file and not path)
            or _NEEDS_MORE.search(source)
            or re.search(r"(?m)^export ", source)
        ):
            self.builder.cannot_run(label, "it needs more than the answer and the test's variables")
            return
        body = source if "\n" in source or "return " in source else f"return {source.rstrip(';')}"
        if kind == "javascript":
            function = (
                f"(() => {{{source}\nreturn module.exports}})()"
                if is_file
                else f"async (output, context) => {{{body}\n}}"
            )
        else:
            function = (
                source
                if is_file
                else "def get_assert(output, context):\n" + re.sub("(?m)^", "    ", body)
            )
        least = fields.number("threshold", 10**9, 0)
        program, template = _SCRIPTS[kind]
        ending = "cjs" if program == "node" else "py"
        script = f"{CHECKS_FOLDER}/{len(self.builder.assertions) + 1}.{ending}"
        self.builder.hide_text(
            script,
            template.format(
                function=function,
                variables=json.dumps(self.values),
                number=f"r >= {least}" if least else "r > 0",
                wanted=json.dumps(not is_negated),
            ),
        )
        self.builder.check(COMMAND, f"{program} {script} <{ANSWER_FILE}", weight)

    def _texts(self, fields: Fields) -> list[str]:
        if not (texts := fields.texts("value")):
            raise fields.error("value", "is missing or empty")
        return [
            read_text(self.builder.locate(text.removeprefix(FILE), self.base)).strip()
            if text.startswith(FILE)
            else _VARIABLE.sub(lambda found: self.values.get(found[1].lower(), found[0]), text)
            for text in texts
        ]
