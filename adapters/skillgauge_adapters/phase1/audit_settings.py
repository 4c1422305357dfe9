"""The `audit` part of a corpus's manifest: the criteria's figures, which are one product's."""

from collections.abc import Mapping
from math import inf
from pathlib import Path

from attrs import field, frozen, validators

from skillgauge.files.records import checked
from skillgauge.files.times import instant
from skillgauge.kernel import InputError


@frozen(kw_only=True)
class Period:
    project: str
    since: str
    until: str | None = None


@frozen(kw_only=True)
class AuditSettings:
    active_projects: tuple[Period, ...]
    """Active projects with their dates, so that starting or ending one leaves earlier windows as
    they were."""
    max_dossier_age_days: int = field(default=90, validator=validators.ge(0))
    min_dossier_entries: int = field(default=20, validator=validators.ge(0))
    author_gap_days: int = field(default=7, validator=[validators.ge(0), validators.le(3650)])
    parent_context_platform: str | None = None
    """None accepts any platform."""

    def periods(self) -> list[tuple[str, float, float]]:
        return [
            (p.project, instant(p.since, "since"), instant(p.until, "until") if p.until else inf)
            for p in self.active_projects
        ]


def read_audit_settings(written: Mapping[str, object], manifest: Path) -> AuditSettings:
    if "active_projects" not in written:
        raise InputError(
            f"{manifest}: an audit must know when each project was active. Under `audit:`, add "
            "`active_projects: [{project: KEY, since: 2026-01-01T00:00:00Z}]`."
        )
    settings = checked(written, AuditSettings, manifest, "audit")
    try:
        settings.periods()
    except InputError as error:
        raise InputError(f"{manifest}: {error}") from None
    return settings
