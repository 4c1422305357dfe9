"""`json_schema`: the whole output is JSON that fits a schema."""

import json
from collections.abc import Iterator
from typing import Any, ClassVar

from skillgauge.kernel import Assertion, Check, Trace
from skillgauge_graders.assertions.formats import any_message, parse_json
from skillgauge_graders.assertions.keys import Keys
from skillgauge_graders.assertions.text import search


class JsonSchema:
    name = "json_schema"
    keys: ClassVar[Keys] = {
        "target": {"type": ["object", "string"], "description": "A JSON Schema, or its text."}
    }

    def validate(self, assertion: Assertion) -> None:
        import jsonschema

        schema = _schema(assertion)
        try:
            _dialect(schema).check_schema(schema)
        except jsonschema.SchemaError as error:
            raise ValueError(
                f"the schema is invalid at {error.json_path}: {error.message}"
            ) from None
        for reference in _references(schema):
            if not reference.startswith("#"):
                raise ValueError(f"$ref {reference!r} leaves the schema; nothing is fetched")

    def check(self, assertion: Assertion, trace: Trace) -> Check:
        return any_message(trace, lambda text: self._fits(assertion, text))

    def _fits(self, assertion: Assertion, text: str) -> Check:
        import jsonschema
        import referencing

        try:
            value = parse_json(text)
        except ValueError as error:
            return Check(False, str(error))
        schema = _schema(assertion)
        dialect = jsonschema.validators.extend(  # type: ignore[no-untyped-call]
            _dialect(schema), {"pattern": _pattern_with_timeout}
        )
        # An empty registry, since the default one fetches remote references.
        validator = dialect(schema, registry=referencing.Registry())
        worst = jsonschema.exceptions.best_match(validator.iter_errors(value))
        return Check(False, f"{worst.json_path}: {worst.message[:200]}") if worst else Check(True)


def _schema(assertion: Assertion) -> dict[str, Any]:
    schema = assertion.target
    if isinstance(schema, str) and schema:
        try:
            schema = json.loads(schema)
        except ValueError as error:
            raise ValueError(f"`target` is text, but not JSON ({error})") from None
    if not isinstance(schema, dict):
        raise ValueError("`target` must be a JSON Schema, as a mapping or as JSON text")
    return schema


def _dialect(schema: dict[str, Any]) -> Any:
    import jsonschema

    return jsonschema.validators.validator_for(schema, jsonschema.Draft202012Validator)


def _references(node: object) -> Iterator[str]:
    if isinstance(node, dict):
        if isinstance(reference := node.get("$ref"), str):
            yield reference
        node = list(node.values())
    for child in node if isinstance(node, list) else ():
        yield from _references(child)


def _pattern_with_timeout(validator: Any, pattern: str, value: object, _: Any) -> Iterator[Any]:
    import jsonschema

    if isinstance(value, str) and not search(pattern, value):
        yield jsonschema.ValidationError(f"{value!r} does not match {pattern!r}")
