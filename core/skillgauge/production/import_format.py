"""The lines that `history import` reads, and the records that they become."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import asdict

from skillgauge.files.text import MAX_DOCUMENT_BYTES, MIB
from skillgauge.files.times import instant
from skillgauge.kernel import Ending, Episode, Grade, InputError, Usage, Use
from skillgauge.kernel.episodes import ShadowVerdict
from skillgauge.production.shadow.answers import decided

MAX_DEPTH = 32
_SURROGATE = re.compile(rb"\\ud[89a-f]", re.IGNORECASE)

_Name = Annotated[str, Meta(min_length=1)]
_Id = _Name | int
_Count = Annotated[int, Meta(ge=0, le=2**40)]
_Share = Annotated[float, Meta(ge=0, le=1)]


class _Strict(Struct, forbid_unknown_fields=True, frozen=True):
    pass


class Tokens(_Strict, frozen=True):
    input_tokens: _Count
    output_tokens: _Count
    cache_read_tokens: _Count = 0
    cache_write_tokens: _Count = 0

    def usage(self) -> Usage:
        return Usage(**asdict(self))


class Phase(_Strict, frozen=True):
    """One recorded call to a model."""

    name: _Name
    model: _Name
    instructions: str
    input: str
    output: str
    usage: Tokens | None = None


class KnownExtra(Struct):
    """The keys of an episode's `extra` that mean something to core."""

    relevant: bool | None = None
    score: _Share | None = None
    posture: str | None = None
    thread: _Id | None = None
    exposed: bool = False
    sampling: Literal["random", "ranked"] | None = None
    phases: tuple[Phase, ...] = ()


class _EpisodeLine(_Strict, tag="episode", frozen=True):
    id: _Id
    host: _Name
    conversation: _Id
    started_at: str
    environment: _Name
    run_kind: _Name
    prompt: str
    output: str | None = None
    previous: _Id | None = None
    model: str | None = None
    usage: Tokens | None = None
    uses: tuple[_Name, ...] = ()
    ending: Ending = "answered"
    extra: dict[str, Any] = {}

    def record(self) -> Episode:
        try:
            msgspec.convert(self.extra, KnownExtra)
        except msgspec.ValidationError as error:
            raise InputError(str(error).replace("`$", "`$.extra") + ".") from error
        return Episode(
            id=str(self.id),
            host=self.host,
            conversation=str(self.conversation),
            previous=None if self.previous is None else str(self.previous),
            started_at=instant(self.started_at, "started_at"),
            environment=self.environment.strip().lower(),
            run_kind=self.run_kind.strip().lower(),
            prompt=self.prompt,
            output=self.output or "",
            model=self.model,
            usage=self.usage.usage() if self.usage else None,
            uses=tuple(map(Use, self.uses)),
            ending=self.ending,
            extra=self.extra,
        )


class _GradeLine(_Strict, tag="grade", frozen=True):
    episode: _Id
    graded_at: str
    revision: _Count = 1
    schema_version: _Count = 3
    needs_regrade: bool = False
    payload: dict[str, Any] = {}

    def record(self) -> Grade:
        action = self.payload.get("action_judgment")
        return Grade(
            episode=str(self.episode),
            revision=self.revision,
            graded_at=instant(self.graded_at, "graded_at"),
            accepted=action == "accept" if action in ("accept", "fail") else None,
            schema_version=self.schema_version,
            needs_regrade=self.needs_regrade,
            payload=self.payload,
        )


class _ShadowLine(_Strict, tag="shadow", frozen=True):
    episode: _Id
    subject: _Name
    decided_at: str
    version: str = ""
    eligible: bool | None = None
    probability: _Share | None = None
    uncertain: bool | None = None
    reason: str | None = None
    output: str | None = None
    model: str | None = None
    error: str | None = None
    extra: dict[str, Any] = {}

    def record(self) -> ShadowVerdict:
        if self.error is not None and self.eligible is not None:
            raise InputError("an error is no verdict: give `eligible` or `error`, not both.")
        fields = asdict(self)
        fields.update(episode=str(self.episode), decided_at=instant(self.decided_at, "decided_at"))
        return decided(ShadowVerdict(**fields))


_decode = msgspec.json.Decoder(_EpisodeLine | _GradeLine | _ShadowLine).decode


def lines(path: Path) -> Iterator[tuple[int, bytes]]:
    """The file's non-blank lines with their numbers, one in memory at a time."""
    try:
        with path.open("rb") as file:
            for number, line in enumerate(iter(lambda: file.readline(MAX_DOCUMENT_BYTES), b""), 1):
                if len(line) == MAX_DOCUMENT_BYTES:
                    limit = MAX_DOCUMENT_BYTES // MIB
                    raise InputError(
                        f"{path}:{number}: the line passes the limit of {limit} MiB. "
                        "Shorten that record."
                    )
                if content := line.removeprefix(b"\xef\xbb\xbf").strip():
                    yield number, content
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Check the path.") from error


def parse(line: bytes) -> Episode | Grade | ShadowVerdict:
    try:
        parsed = _decode(line.decode())
        free = parsed.payload if isinstance(parsed, _GradeLine) else parsed.extra
        if line.count(b"[") + line.count(b"{") > MAX_DEPTH and _depth(free) > MAX_DEPTH:
            raise RecursionError
    except UnicodeDecodeError as error:
        raise InputError("this is not UTF-8. Save the file as UTF-8.") from error
    except RecursionError:
        raise InputError(f"this is nested deeper than the limit of {MAX_DEPTH}.") from None
    except msgspec.ValidationError as error:
        raise InputError(f"{error}.") from error
    except msgspec.DecodeError as error:
        way_out = "Write one whole JSON object on each line"
        if _SURROGATE.search(line):
            way_out += ", with no half of a \\u escape pair, as cutting an emoji in two leaves"
        raise InputError(f"{error}. {way_out}.") from error
    record: Episode | Grade | ShadowVerdict = parsed.record()
    return record


def _depth(value: object) -> int:
    if not isinstance(value, dict | list):
        return 0
    return 1 + max(map(_depth, value.values() if isinstance(value, dict) else value), default=0)
