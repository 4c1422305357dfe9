"""`cases schema`: the JSON Schema of cases.yaml, with every installed assertion type."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from attrs import frozen

from skillgauge.kernel import (
    MAX_TOKENS,
    MAX_TURNS,
    MAX_WEIGHT,
    Block,
    DescribesKeys,
    Kernel,
    Report,
    Text,
)
from skillgauge.suites.instruction_files import KEYS, MAX_INSTRUCTIONS

_SCALAR = ["string", "number", "boolean"]
_TEXTS = {"type": ["array", "string", "null"], "items": {"type": _SCALAR}}
_TOKENS = {"type": "integer", "minimum": 1, "maximum": MAX_TOKENS}
_ENV = {
    "type": "object",
    "additionalProperties": {"type": _SCALAR},
    "description": "Variables for the setup, the trial's commands and command checks.",
}
_MOCKS = {
    "type": "object",
    "properties": {
        "commands": {"type": "object", "description": "The answers of each program."},
        "mcp": {"type": "object", "description": "The answers of each tool of each server."},
        "http": {"type": "array", "items": {"type": "object", "required": ["url"]}},
        "unmatched": {"const": "error"},
    },
    "additionalProperties": False,
    "description": "Stand-ins for programs, MCP servers and web APIs.",
}

CASE_KEYS: Mapping[str, Mapping[str, Any]] = {
    "id": {"type": ["string", "number"], "description": "Unique among the skill's cases."},
    "prompt": {"type": "string", "pattern": r"\S"},
    "trigger_expected": {"type": "boolean", "description": "False makes it a negative case."},
    "should_trigger": {"type": "boolean", "description": "Another name for trigger_expected."},
    "assertions": {"type": ["array", "null"], "items": {"$ref": "#/$defs/assertion"}},
    "rubric": {**_TEXTS, "description": "Prose criteria, which a judge scores."},
    "pairwise": {
        "type": ["array", "string", "null"],
        "items": {
            "type": ["string", "object"],
            "required": ["criterion"],
            "properties": {"criterion": {"type": "string"}, "against": {"type": _SCALAR}},
        },
        "description": "Criteria on which a judge compares the arms, or a trial with `against`.",
    },
    "reference": {"type": _SCALAR, "description": "An answer known to be good, for a judge."},
    "fixtures": {**_TEXTS, "description": "Files or folders to copy into the workspace."},
    "files": {
        "type": "object",
        "additionalProperties": {"type": _SCALAR},
        "description": "Workspace files, as path: text.",
    },
    "setup": {**_TEXTS, "description": "Shell commands that prepare the workspace."},
    "env": _ENV,
    "mocks": _MOCKS,
    "needs": {
        "type": "array",
        "items": {"type": "string"},
        "description": "What the task needs, such as `program ffmpeg`. Without it, it is skipped.",
    },
    "turns": {**_TEXTS, "description": "The user's later messages, in order."},
    "user": {
        "type": ["string", "object"],
        "required": ["brief"],
        "properties": {
            "brief": {"type": "string"},
            "max_turns": {"type": "integer", "minimum": 1, "maximum": MAX_TURNS},
        },
        "description": "In place of turns: a brief from which a model plays the user.",
    },
    "check_files": {
        "type": ["array", "string", "object"],
        "description": "Files that only checks see: paths as in fixtures, or path: text.",
    },
    "workdir": {"type": "string", "description": "Where the sandbox shows the workspace."},
    "max_tokens": _TOKENS,
    "draft": {"type": "boolean", "description": "Skipped until approved."},
    "standalone": {"type": "boolean", "description": "It runs with no skill, as on a pipeline."},
    "skill": {"type": "string", "description": "In a plugin's suite, the skill that it is for."},
}


@frozen(kw_only=True)
class SchemaReport(Report):
    command = "cases schema"
    schema: Mapping[str, Any]

    def blocks(self) -> Iterator[Block]:
        yield Text(json.dumps(self.schema, indent=2))

    def to_dict(self) -> dict[str, Any]:
        """The report as the schema itself, so `--output FILE.json` writes one an editor can use."""
        report = super().to_dict()
        return {**report.pop("schema"), **report}


def suite_schema(kernel: Kernel) -> SchemaReport:
    by_type = [
        {
            "if": {"properties": {"type": {"const": name}}},
            "then": {
                "properties": dict(kind.keys),
                "required": ["target"] if "target" in kind.keys else [],
            },
        }
        for name, kind in kernel.assertion_types.items()
        if isinstance(kind, DescribesKeys)
    ]
    assertion = {
        "type": "object",
        "required": ["type"],
        "properties": {
            "type": {"enum": sorted(kernel.assertion_types)},
            "weight": {"type": "number", "minimum": 0, "maximum": MAX_WEIGHT, "default": 1},
        },
        **({"allOf": by_type} if by_type else {}),
    }
    return SchemaReport(
        schema={
            "$schema": "https://json-schema.org/draft/2020-12/schema",
            "title": "A skillgauge suite (evals/cases.yaml)",
            "type": "object",
            "required": ["cases"],
            "properties": {
                "cases": {"type": "array", "minItems": 1, "items": {"$ref": "#/$defs/case"}},
                "max_tokens": _TOKENS,
                "env": _ENV,
                "mocks": _MOCKS,
            },
            "$defs": {
                "case": {"type": "object", "required": ["id", "prompt"], "properties": CASE_KEYS},
                "assertion": assertion,
            },
        }
    )


def instructions_schema(kernel: Kernel) -> SchemaReport:
    of_cases = suite_schema(kernel).schema
    instruction = {
        "type": "object",
        "required": ["id", "quote"],
        "properties": KEYS,
        "additionalProperties": False,
    }
    listed = {"type": ["array", "null"], "maxItems": MAX_INSTRUCTIONS, "items": instruction}
    return SchemaReport(
        schema={
            "$schema": of_cases["$schema"],
            "title": "A skill's instructions (evals/instructions.yaml)",
            "type": "object",
            "required": ["instructions"],
            "properties": {"instructions": listed},
            "$defs": {"assertion": of_cases["$defs"]["assertion"]},
        }
    )
