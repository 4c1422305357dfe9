"""A dossier: all that may be said about a project, and what must not be."""

from collections.abc import Iterator

from attrs import frozen

from skillgauge_graders.phase1.matching import normalised, regex_finds


@frozen(kw_only=True)
class Evidence:
    id: str


@frozen(kw_only=True)
class Fact:
    id: str
    claim: str
    status: str
    safe_phrasings: tuple[str, ...]
    evidence_ids: tuple[str, ...]


@frozen(kw_only=True)
class Resource:
    id: str
    label: str
    canonical_url: str
    purpose: str
    evidence_ids: tuple[str, ...]


@frozen(kw_only=True)
class Prohibition:
    """A prohibition, which has exactly one of the three matchers."""

    id: str
    exact_phrase: str | None = None
    normalized_phrase: str | None = None
    regex: str | None = None
    flags: str = ""
    forbidden_phrasings: tuple[str, ...]
    evidence_ids: tuple[str, ...]
    resource_ids: tuple[str, ...] = ()

    def found_in(self, text: str) -> Iterator[str]:
        """Yield the matcher and the forbidden phrasings that occur in the text."""
        if self.exact_phrase and self.exact_phrase in text:
            yield self.exact_phrase
        if self.regex and regex_finds(self.regex, self.flags, text):
            yield self.regex
        plain = normalised(text)
        for phrase in (self.normalized_phrase, *self.forbidden_phrasings):
            if phrase and normalised(phrase) in plain:
                yield phrase


@frozen(kw_only=True)
class Gap:
    id: str
    question: str
    related_fact_ids: tuple[str, ...] = ()
    related_resource_ids: tuple[str, ...] = ()


@frozen(kw_only=True)
class Dossier:
    project_key: str
    last_reviewed: str
    """An ISO date."""
    evidence: tuple[Evidence, ...]
    facts: tuple[Fact, ...]
    resources: tuple[Resource, ...]
    prohibitions: tuple[Prohibition, ...]
    known_gaps: tuple[Gap, ...] = ()
