"""`json_schema`: the whole output is JSON that fits a schema."""

import json
from typing import Any, ClassVar

from skillgauge.files.schemas import schema_fault, validate_schema
from skillgauge.kernel import Assertion, Check, Trace
from skillgauge_graders.assertions.formats import any_message, parse_json
from skillgauge_graders.assertions.keys import Keys, require_options
from skillgauge_graders.assertions.sources import MESSAGE_KEYS


class JsonSchema:
    name = "json_schema"
    keys: ClassVar[Keys] = {
        "target": {"type": ["object", "string"], "description": "A JSON Schema, or its text."},
        **MESSAGE_KEYS,
    }

    def validate(self, assertion: Assertion) -> None:
        validate_schema(_schema(assertion))
        require_options(assertion, MESSAGE_KEYS)

    def check(self, assertion: Assertion, trace: Trace) -> Check:
        return any_message(assertion, trace, lambda text: self._fits(assertion, text))

    def _fits(self, assertion: Assertion, text: str) -> Check:
        try:
            value = parse_json(text)
        except ValueError as error:
            return Check(False, str(error))
        fault = schema_fault(value, _schema(assertion))
        return Check(False, fault) if fault else Check(True)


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
