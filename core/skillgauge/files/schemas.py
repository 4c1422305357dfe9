"""A user's JSON Schema. Nothing is fetched, and its patterns have a time limit."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from skillgauge.files import javascript_patterns, patterns

_AJV_KEYWORDS = """
$schema $id $ref $comment title description default examples readOnly writeOnly deprecated type enum
const multipleOf maximum minimum exclusiveMaximum exclusiveMinimum maxLength minLength pattern
maxItems minItems uniqueItems maxProperties minProperties required
propertyOrdering property_ordering
"""
_HOLD_SCHEMAS = """
items additionalItems contains additionalProperties propertyNames if then else not allOf anyOf oneOf
"""
_NAME_SCHEMAS = "properties definitions $defs dependencies"
_BESIDE_A_REF = {"$ref", "$schema", "definitions", "$defs", "title", "description"}


def validate_schema(schema: dict[str, Any], *, like_ajv: bool = False) -> None:
    """Raise `ValueError` if the schema is invalid, or refers to another.

    With `like_ajv`, also if that JavaScript library might read it otherwise than we do.
    """
    import jsonschema

    try:
        if like_ajv:
            # Not `check_schema`, which takes only Python's patterns.
            draft = jsonschema.Draft7Validator
            if fault := jsonschema.exceptions.best_match(
                draft(draft.META_SCHEMA).iter_errors(schema)
            ):
                raise jsonschema.SchemaError.create_from(fault)
            _require_known_keywords(schema)
        else:
            _dialect(schema).check_schema(schema)
    except jsonschema.SchemaError as error:
        raise ValueError(f"the schema is invalid at {error.json_path}: {error.message}") from None
    for reference in _references(schema):
        if not reference.startswith("#"):
            raise ValueError(f"$ref {reference!r} leaves the schema; nothing is fetched")


def schema_fault(value: object, schema: dict[str, Any], *, like_ajv: bool = False) -> str | None:
    """Where and why the value does not fit the schema. None if it fits.

    With `like_ajv`, it is of draft 7, and its patterns are JavaScript's.
    """
    import jsonschema
    import referencing

    search = partial(javascript_patterns.search, flags="u") if like_ajv else patterns.search
    dialect = jsonschema.validators.extend(  # type: ignore[no-untyped-call]
        jsonschema.Draft7Validator if like_ajv else _dialect(schema),
        {"pattern": partial(_pattern_with_timeout, search)},
    )
    # An empty registry, since the default one fetches remote references.
    validator = dialect(schema, registry=referencing.Registry())
    worst = jsonschema.exceptions.best_match(validator.iter_errors(value))
    return f"{worst.json_path}: {worst.message[:200]}" if worst else None


def _dialect(schema: dict[str, Any]) -> Any:
    import jsonschema

    return jsonschema.validators.validator_for(schema, jsonschema.Draft202012Validator)


def _require_known_keywords(schema: object) -> None:
    for key, value in schema.items() if isinstance(schema, dict) else ():
        if key in _NAME_SCHEMAS.split() and isinstance(value, dict):
            inner = list(value.values())
        elif key in _HOLD_SCHEMAS.split():
            inner = value if isinstance(value, list) else [value]
        elif key not in _AJV_KEYWORDS.split() or (key == "$schema" and "draft-07" not in value):
            raise ValueError(f"`{key}` in its schema cannot be checked")
        else:
            inner = []
        if key == "$ref" and isinstance(schema, dict) and schema.keys() - _BESIDE_A_REF:
            raise ValueError("a `$ref` with other keywords beside it cannot be checked")
        if key == "pattern":
            javascript_patterns.validate(value, "u")
        for each in inner:
            _require_known_keywords(each)


def _references(node: object) -> Iterator[str]:
    if isinstance(node, dict):
        if isinstance(reference := node.get("$ref"), str):
            yield reference
        node = list(node.values())
    for child in node if isinstance(node, list) else ():
        yield from _references(child)


def _pattern_with_timeout(
    search: Callable[[str, str], bool], validator: Any, pattern: str, value: object, _: Any
) -> Iterator[Any]:
    import jsonschema

    if isinstance(value, str) and not search(pattern, value):
        yield jsonschema.ValidationError(f"{value!r} does not match {pattern!r}")
