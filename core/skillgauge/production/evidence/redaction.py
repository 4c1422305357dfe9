"""A bundle that can be published: whatever a person wrote, or that could name one, is a marker.

Only what is listed here as harmless stays, so a product's own keys cannot leak.
"""

import hmac
from collections.abc import Iterator, Mapping
from typing import Any

from skillgauge.files.canonical import canonical, sha256

FORMAT = "reference-redaction/v1"
REDACTIONS = "redactions.json"

_MARKER = {"kind", "sha256", "length"}
_TEXTS = {"prompt", "output", "text", "offending_text", "edited_text", "failure_note", "reason"}
_HARMLESS = {
    *("host", "environment", "run_kind", "model", "ending", "started_at", "graded_at", "usage"),
    *("relevant", "score", "posture", "status", "platform", "surfaced_at", "type"),
    *("project_key", "dossier_summary_id", "dossier_revision", "reason_code", "segment_index"),
    *("revision", "schema_version", "needs_regrade", "accepted", "dimensions"),
    *("relevance_judgment", "action_judgment", "posture_should_have_been", "factual_disposition"),
}
_CONTAINERS = {"extra", "phases", "phase1", "source", "parent", "draft", "segments", "events"}
_CONTAINERS |= {"gate_blocks", "block", "without_parent", "revisions", "payload"}
_IDENTIFIERS = {"id", "episode", "conversation", "post_id", "author_id", "author_name", "url"}
_KNOWN = _TEXTS | _HARMLESS | _CONTAINERS | _IDENTIFIERS


class Redactor:
    def __init__(self, episode: Mapping[str, Any]) -> None:
        # An id is short and public, so its plain hash could be looked up. This key is not shared.
        self._key = canonical(episode)

    def marker(self, value: object, kind: str = "identifier") -> Any:
        if value is None:
            return None
        content = value.encode() if isinstance(value, str) else canonical(value)
        digest = (
            sha256(content) if kind == "text" else hmac.digest(self._key, content, "sha256").hex()
        )
        return {"kind": kind, "sha256": digest, "length": len(content)}

    def document(self, fields: Mapping[str, Any]) -> dict[str, Any]:
        kept = {key: self._value(key, value) for key, value in fields.items() if key in _KNOWN}
        rest = {key: value for key, value in fields.items() if key not in _KNOWN}
        return kept | ({"other": self.marker(rest, "other")} if rest else {})

    def audit(self, audit: Mapping[str, Any]) -> dict[str, Any]:
        """Redact an audit: its lists name records, and its reasons may quote them."""
        criteria = {
            name: each
            | {"evidence_refs": [*map(self.marker, each["evidence_refs"])]}
            | {"findings": [self.marker(finding, "other") for finding in each["findings"]]}
            for name, each in audit["criteria"].items()
        }
        return {**audit, "criteria": criteria}

    def _value(self, key: str, value: Any) -> Any:
        if key in _HARMLESS:
            return value
        if key in _CONTAINERS and isinstance(value, list):
            return [self._value(key, each) for each in value]
        if key in _CONTAINERS and isinstance(value, Mapping):
            return self.document(value)
        return self.marker(value, "text" if key in _TEXTS else "identifier")


def listing(documents: Mapping[str, Any]) -> dict[str, Any]:
    """Every marker, by the file that it is in."""
    return {"format": FORMAT, "markers": {name: [*_markers(documents[name])] for name in documents}}


def _markers(value: Any) -> Iterator[Any]:
    if isinstance(value, dict) and value.keys() == _MARKER:
        yield value
    elif isinstance(value, dict | list):
        for each in (value[key] for key in sorted(value)) if isinstance(value, dict) else value:
            yield from _markers(each)
