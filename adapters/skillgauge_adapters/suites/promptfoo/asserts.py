"""promptfoo's assertions, as our checks."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from attrs import evolve, frozen

from skillgauge.files import javascript_patterns
from skillgauge.files import javascript_values as js
from skillgauge.files.schemas import validate_schema
from skillgauge.files.yaml import YamlError, parse_yaml
from skillgauge.kernel import MAX_WEIGHT, TRIGGER, Scoring
from skillgauge_adapters.suites.builder import UNSUPPORTED, CaseBuilder
from skillgauge_adapters.suites.fields import Fields
from skillgauge_adapters.suites.promptfoo.references import (
    DATA_ENDINGS,
    References,
    is_code,
    is_file,
)
from skillgauge_adapters.suites.promptfoo.scripts import LANGUAGES, add_script
from skillgauge_adapters.suites.promptfoo.templates import rendered
from skillgauge_adapters.suites.yaml_values import as_yaml_1_2

_JUDGED = {
    "llm-rubric": "{}",
    "g-eval": "{}",
    "model-graded-closedqa": "{}",
    "factuality": "The answer is consistent with this: {}",
    "model-graded-factuality": "The answer is consistent with this: {}",
}
_LISTED = re.compile(
    r'[\s,]*(?:"(?P<quoted>(?:[^"\\]|\\.|"")*+)"\s*(?=,|\Z)|(?P<plain>[^\s,"][^,]*))', re.S
)
_ANY_SCORE = 10**9


@frozen
class Asserts:
    builder: CaseBuilder
    references: References
    variables: Mapping[str, Any]
    prompt: str
    options: Fields
    is_routing: bool
    """Whether the answer is the name of the skill that should be chosen."""

    def add_all(self, assertions: Sequence[Fields], test: Fields) -> None:
        self.builder.scoring = self._set(assertions, _threshold(test))

    def _set(self, assertions: Sequence[Fields], threshold: float | None) -> Scoring:
        parts = [(_kind(each) == "assert-set", self._add(each)) for each in assertions]
        # promptfoo adds up the sets last.
        ordered = (part for _, part in sorted(parts, key=lambda each: each[0]) if part)
        return Scoring(parts=tuple(ordered), threshold=threshold)

    def _add(self, fields: Fields) -> Scoring | None:
        written, weight = _kind(fields), fields.number("weight", MAX_WEIGHT, 1.0)
        if written == "assert-set":
            return evolve(self._set(fields.sections("assert"), _threshold(fields)), weight=weight)
        if not weight:
            return None  # promptfoo only records it.
        try:
            part = self._add_one(written, fields, weight)
        except ValueError as error:
            part = Scoring(self.builder.cannot_run(written, str(error)))
        return part and evolve(part, weight=weight)

    def _add_one(self, written: str, fields: Fields, weight: float) -> Scoring | None:
        """Raises `ValueError` if it cannot be checked as promptfoo checks it."""
        kind, is_negated = written.removeprefix("not-"), written.startswith("not-")
        if fields.value("transform"):
            raise ValueError("its `transform` is code")
        if kind in LANGUAGES:
            source = fields.text("value")
            source = source if is_file(source) else rendered(source, self.variables)
            variables = {name: v for name, v in self.variables.items() if name != "env"}
            context = {"vars": variables, "prompt": self.prompt}
            context |= {"config": config} if (config := fields.value("config")) else {}
            task = {"context": context, "threshold": _threshold(fields), "negated": is_negated}
            return Scoring(add_script(self.builder, self.references, kind, source, task, weight))
        value = self._value(fields.value("value"))
        if kind == "skill-used" or (self.is_routing and _names_a_skill(kind, value)):
            return self._add_skills(value, is_negated, weight, wants_all=not kind.endswith("any"))
        if kind in _JUDGED or kind == "select-best":
            if fields.value("rubric_prompt") or self.options.value("rubric_prompt"):
                raise ValueError("its `rubricPrompt` is a judge's prompt of its own")
            return self._add_criteria(kind, value, is_negated, _threshold(fields), weight)
        options = _options(kind, value, fields)
        return Scoring(self.builder.check("promptfoo", written, weight, **options))

    def _value(self, written: Any) -> Any:
        if isinstance(written, list):
            return [self._value(each) if isinstance(each, str) else each for each in written]
        if not (is_file(written) or str(written).startswith("package:")):
            return rendered(written, self.variables) if isinstance(written, str) else written
        if is_code(written):
            raise ValueError("code gives its value")
        path = self.references.path(written)
        if path.suffix in DATA_ENDINGS:
            return self.references.data(path)
        return self.references.text(path).strip(js.SPACE)

    def _add_criteria(
        self, kind: str, value: Any, is_negated: bool, threshold: float | None, weight: float
    ) -> Scoring | None:
        is_several = kind == "g-eval" and isinstance(value, list)
        texts = [
            v if isinstance(v, str) else js.stringify(v) for v in (value if is_several else [value])
        ]
        if not value or not all(map(str.strip, texts)):
            raise ValueError("its `value` is missing or empty")
        if kind == "select-best":
            self.builder.pairwise(texts[0])
            return None
        if is_negated and len(texts) > 1:
            raise ValueError("it negates a mean of several criteria")
        if threshold is not None and kind in ("g-eval", "llm-rubric"):
            if threshold > 1:
                raise ValueError("its `threshold` is on a scale of its own, and not from 0 to 1")
            if kind == "g-eval" and is_negated and not threshold:
                raise ValueError("it can never pass, as every score reaches a `threshold` of 0")
        opening = "This is not so: " if is_negated else ""
        criteria = [opening + _JUDGED[kind].format(text) for text in texts]
        for each in criteria:
            self.builder.criterion(each, weight / len(criteria))
        if kind != "g-eval" or (len(criteria) == 1 and threshold != 0):
            return Scoring(criteria[0])
        least = 0.7 if threshold is None else threshold
        return Scoring(parts=tuple(map(Scoring, criteria)), threshold=least)

    def _add_skills(
        self, value: Any, is_negated: bool, weight: float, *, wants_all: bool
    ) -> Scoring:
        builder = self.builder
        if isinstance(value, dict):
            least, most = value.get("min", int("max" not in value)), value.get("max")
            if not value.get("name") or value.get("pattern"):
                raise ValueError("it names no skill, but a pattern")
            if most != 0 and (least != 1 or most is not None):
                raise ValueError("only whether a skill is chosen counts, not how often")
            value, is_negated = value["name"], is_negated or most == 0
        names = [
            js.to_string(each).strip() for each in (value if isinstance(value, list) else [value])
        ]
        if not value or not all(names):
            raise ValueError("it names no skill")
        if is_negated:
            builder.forbids += names
        elif [name.lower() for name in names] == ["none"]:
            builder.is_negative = True
        else:
            builder.expects += names
            if wants_all and len(set(builder.expects)) > 1:
                raise ValueError("it needs several skills, and only this one is measured")
        builder.weights |= {TRIGGER: weight} if weight != 1 else {}
        return Scoring(TRIGGER)


def _kind(fields: Fields) -> str:
    return fields.text("type").strip().lower()


def _threshold(fields: Fields) -> float | None:
    return None if fields.value("threshold") is None else fields.number("threshold", _ANY_SCORE, 0)


def _names_a_skill(kind: str, value: Any) -> bool:
    names = value if isinstance(value, list) else [value]
    is_exact = re.fullmatch(r"equals|i?contains(-all|-any)?", kind)
    return bool(is_exact) and all(re.fullmatch(r"[\w:-]+", str(each)) for each in names)


def _options(kind: str, value: Any, fields: Fields) -> dict[str, Any]:
    """The options of a `promptfoo` check."""
    form = fields.value("normalize_unicode") or None
    if form not in (None, True, "NFC", "NFD", "NFKC", "NFKD"):
        raise ValueError("its `normalizeUnicode` is no form of Unicode")
    form = "NFC" if form is True else form
    match kind, value:
        case (("contains" | "icontains"), (str() | int() | float())) if (
            value != "" and not isinstance(value, bool)
        ):
            return {"value": js.to_string(value), "normalize": form if kind == "contains" else None}
        case (
            ("contains-all" | "contains-any" | "icontains-all" | "icontains-any"),
            (str() | list()),
        ) if value:
            return {
                "value": _split(value) if isinstance(value, str) else [*map(js.to_string, value)]
            }
        case "equals", dict() | list():
            return {"value": value}
        case "equals", str() | int() | float():
            return {"value": js.to_string(value), "normalize": form}
        case (("starts-with" | "regex"), str()) if value:
            if kind == "regex":
                javascript_patterns.validate(value)
            return {"value": value}
        case (("is-json" | "contains-json"), _):
            return {"value": _schema(value) if value else None}
        case "levenshtein", str():
            most = _threshold(fields)
            return {"value": value, "threshold": 5 if most is None else int(most)}
        case "word-count", dict() | str() | int():
            bounds = value if isinstance(value, dict) else dict.fromkeys(("min", "max"), int(value))
            bounds = {key: bounds[key] for key in ("min", "max") if key in bounds}
            if bounds and all(type(each) in (int, float) for each in bounds.values()):
                return bounds
        case _ if not re.fullmatch(
            r"i?contains(-all|-any)?|equals|starts-with|regex|levenshtein|word-count", kind
        ):
            raise ValueError(UNSUPPORTED)
    raise ValueError("its `value` is missing, or of the wrong type")


def _split(text: str) -> list[str]:
    """Texts between commas. One in double quotes may hold commas."""
    texts, end = [], 0
    while found := _LISTED.match(text, end):
        quoted, end = found["quoted"], found.end()
        texts.append(
            found["plain"].strip() if quoted is None else re.sub(r'\\(["\\])|"(")', r"\1\2", quoted)
        )
    if not texts or text[end:].strip(js.SPACE + ","):
        raise ValueError("its `value` is no list of texts with commas between them")
    return texts


def _schema(value: Any) -> dict[str, Any]:
    try:
        schema = as_yaml_1_2(parse_yaml(value)) if isinstance(value, str) else value
    except YamlError as error:
        raise ValueError(f"its schema is not YAML or JSON ({error})") from None
    if not isinstance(schema, dict):
        raise ValueError("its schema is no mapping")
    validate_schema(schema, like_ajv=True)
    return schema
