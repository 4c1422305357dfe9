"""A user's JSON Schema. Nothing is fetched, and its patterns have a time limit."""

from collections.abc import Iterator
from typing import Any

from skillgauge.files.patterns import search


def validate_schema(schema: dict[str, Any]) -> None:
    """Raise `ValueError` if the schema is invalid, or refers to another."""
    import jsonschema

    try:
        _dialect(schema).check_schema(schema)
    except jsonschema.SchemaError as error:
        raise ValueError(f"the schema is invalid at {error.json_path}: {error.message}") from None
    for reference in _references(schema):
        if not reference.startswith("#"):
            raise ValueError(f"$ref {reference!r} leaves the schema; nothing is fetched")


def schema_fault(value: object, schema: dict[str, Any]) -> str | None:
    """Where and why the value does not fit the schema. None if it fits."""
    import jsonschema
    import referencing

    dialect = jsonschema.validators.extend(  # type: ignore[no-untyped-call]
        _dialect(schema), {"pattern": _pattern_with_timeout}
    )
    # An empty registry, since the default one fetches remote references.
    validator = dialect(schema, registry=referencing.Registry())
    worst = jsonschema.exceptions.best_match(validator.iter_errors(value))
    return f"{worst.json_path}: {worst.message[:200]}" if worst else None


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
