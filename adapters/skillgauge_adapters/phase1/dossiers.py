"""Resolving a pin to its dossier, from git objects alone."""

import json
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import date
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from skillgauge.discovery.git import Objects
from skillgauge.files.schemas import schema_fault, validate_schema
from skillgauge.files.text import decode
from skillgauge.files.yaml import parse_yaml
from skillgauge.kernel import InputError
from skillgauge_graders.phase1.corpus import Prohibition, canonical_url, normalised, portable_regex
from skillgauge_graders.phase1.gates import Dossier, parsed

INDEX = "index.yaml"
INDEX_VERSION = "1.0.0"


class Pin(NamedTuple):
    project_key: str
    summary_id: str
    revision: str


class DossierError(InputError):
    """A pin does not resolve. `reason` names no folder, so it reads the same on any machine."""

    def __init__(self, repository: Path, pin: Pin, reason: str) -> None:
        super().__init__(
            f"the dossier {pin.summary_id} at {pin.revision} in {repository}: {reason}"
        )
        self.reason = reason


class Dossiers:
    """A repository of dossiers. Each pin is resolved once, and no date plays a part in that."""

    def __init__(self, repository: Path) -> None:
        self._repository = repository
        self._known: dict[Pin, Dossier | str] = {}

    def resolve(self, pin: Pin) -> Dossier:
        """Raises `DossierError`."""
        if pin not in self._known:
            try:
                self._known[pin] = self._read(pin)
            except (InputError, ValueError) as error:
                self._known[pin] = str(error).rstrip(".")
        if isinstance(known := self._known[pin], str):
            raise DossierError(self._repository, pin, known)
        return known

    def dirt(self) -> str | None:
        """A message if the working tree has uncommitted changes."""
        try:
            names = Objects(self._repository, "HEAD", os.environ).uncommitted()
        except (InputError, OSError):
            return None  # It has no commit, or is no repository: resolving a pin says that.
        shown = ", ".join(names[:3]) + (" and more" if names[3:] else "")
        return f"the working tree is dirty, with uncommitted changes in {shown}" if names else None

    def _read(self, pin: Pin) -> Dossier:
        if not re.fullmatch("[0-9a-f]{40}", pin.revision):
            raise ValueError("a revision must be a commit's 40 lowercase hex digits")
        objects = Objects(self._repository, pin.revision, os.environ)
        try:
            is_commit = objects.commit_id() == pin.revision
        except InputError as error:
            if error.__cause__:  # git itself could not be run.
                raise
            is_commit = False
        if not is_commit:
            raise ValueError("there is no such commit (in a shallow clone, fetch it first)")
        path = _summary_path(_document(objects, INDEX, "index"), pin.summary_id)
        summary = _document(objects, path, "summary")
        if (summary.get("id"), summary.get("type")) != (pin.summary_id, "summary"):
            raise ValueError(f"{path} must have `id: {pin.summary_id}` and `type: summary`")
        dossier = parsed(summary.get("dossier"), Dossier, f"{path}: dossier")
        if dossier.project_key != pin.project_key:
            raise ValueError(f"{path} is about {dossier.project_key}, not {pin.project_key}")
        if faults := list(_faults(dossier)):
            raise ValueError(f"{path}: {'; '.join(faults)}")
        return dossier


def unreadiness(
    dossier: Dossier, on: date, *, max_age_days: int | None = None, min_entries: int = 0
) -> list[str]:
    """Why the dossier was not fit for use on that day. Empty if it was."""
    age = (on - date.fromisoformat(dossier.last_reviewed)).days
    entries = len(dossier.facts) + len(dossier.resources)
    reasons = []
    if age < 0:
        reasons.append(f"future-last-reviewed: {dossier.last_reviewed} is after {on}")
    if max_age_days is not None and age > max_age_days:
        reasons.append(f"its review was {age} days old on {on}; the limit is {max_age_days}")
    if entries < min_entries:
        reasons.append(f"it has {entries} facts and resources, and needs {min_entries}")
    return reasons


def _document(objects: Objects, path: str, kind: str) -> dict[str, Any]:
    """Read a YAML document from the commit.

    It must also fit the repository's own schema for its kind, if that commit has one.
    """
    content = objects.read(path)
    if content is None:
        raise ValueError(f"the commit has no {path}")
    try:
        document = parse_yaml(decode(content, Path(path)))
    except ValueError as error:
        raise ValueError(f"{path}, {error}") from None
    if not isinstance(document, dict):
        raise ValueError(f"{path} must be a mapping of keys to values")
    schema_path = f"schemas/{kind}.v1.schema.json"
    if (schema := objects.read(schema_path)) is not None:
        text = decode(schema, Path(schema_path))
        try:
            if not isinstance(rules := json.loads(text), dict):
                raise ValueError("it must be a JSON object")
            validate_schema(rules)
            fault = schema_fault(document, rules)
        except Exception as error:  # jsonschema has many for a schema that it cannot follow.
            raise ValueError(f"{schema_path} cannot be used: {error}") from None
        if fault:
            raise ValueError(f"{path} does not fit {schema_path}: {fault}")
    return document


def _summary_path(index: dict[str, Any], summary_id: str) -> str:
    if index.get("version") != INDEX_VERSION:
        raise ValueError(f"{INDEX} must have `version: {INDEX_VERSION}`")
    entries = index.get("entries")
    entry = entries.get(summary_id) if isinstance(entries, dict) else None
    if not isinstance(entry, dict) or entry.get("type") != "summary":
        raise ValueError(f"{INDEX} has no entry {summary_id} with `type: summary`")
    written = entry.get("path")
    path = PurePosixPath(str(written))
    if str(path) != written or path.is_absolute() or ".." in path.parts:
        raise ValueError(f"{INDEX}: {written!r} must be a plain path inside the repository")
    return str(path)


def _faults(dossier: Dossier) -> Iterator[str]:
    try:
        date.fromisoformat(dossier.last_reviewed)
    except ValueError:
        yield "`last_reviewed` must be a date such as 2026-01-31"
    facts, resources, prohibitions = dossier.facts, dossier.resources, dossier.prohibitions
    lists = (dossier.evidence, facts, resources, prohibitions, dossier.known_gaps)
    yield from _repeated("id", (entry.id for entries in lists for entry in entries))
    safe = [normalised(text) for fact in facts for text in fact.safe_phrasings]
    forbidden = [normalised(text) for each in prohibitions for text in each.forbidden_phrasings]
    yield from _repeated("safe-phrasing", safe)
    yield from _repeated("forbidden-phrasing", forbidden)
    if "" in safe + forbidden:
        yield "a phrasing is blank"
    urls = (resource.canonical_url.partition("#")[0] for resource in resources)
    yield from _repeated("canonical-url", ((canonical_url(u) or u).removesuffix("/") for u in urls))
    yield from (f"{fact.id} has no safe phrasing" for fact in facts if not fact.safe_phrasings)
    for prohibition in prohibitions:
        yield from _matcher_faults(prohibition)
    yield from _broken_references(dossier)


def _repeated(what: str, values: Iterable[str]) -> Iterator[str]:
    return (f"duplicate-{what}: {value}" for value, uses in Counter(values).items() if uses > 1)


def _matcher_faults(prohibition: Prohibition) -> Iterator[str]:
    matchers = (prohibition.exact_phrase, prohibition.normalized_phrase, prohibition.regex)
    if sum(bool(matcher and matcher.strip()) for matcher in matchers) != 1:
        yield f"{prohibition.id} needs one of exact_phrase, normalized_phrase and regex"
    elif prohibition.regex:
        try:
            portable_regex(prohibition.regex, prohibition.flags)
        except ValueError as error:
            yield f"nonportable-regex: {prohibition.id}: {error}"


def _broken_references(dossier: Dossier) -> Iterator[str]:
    evidence = {each.id for each in dossier.evidence}
    facts = {each.id for each in dossier.facts}
    resources = {each.id for each in dossier.resources}

    def broken(kind: str, owner: str, named: Iterable[str], known: set[str]) -> Iterator[str]:
        return (f"broken-{kind}-reference: {owner} names {n}" for n in named if n not in known)

    for entries in (dossier.facts, dossier.resources, dossier.prohibitions):
        for entry in entries:
            if not entry.evidence_ids:
                yield f"{entry.id} names no evidence"
            yield from broken("evidence", entry.id, entry.evidence_ids, evidence)
    for prohibition in dossier.prohibitions:
        yield from broken("resource", prohibition.id, prohibition.resource_ids, resources)
    for gap in dossier.known_gaps:
        yield from broken("gap-fact", gap.id, gap.related_fact_ids, facts)
        yield from broken("gap-resource", gap.id, gap.related_resource_ids, resources)
