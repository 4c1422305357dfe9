"""The file that says which recorded phases to replay, and against what."""

from pathlib import Path
from typing import Literal

from attrs import field, frozen, validators

from skillgauge.files.records import checked
from skillgauge.files.text import read_text
from skillgauge.files.times import Window
from skillgauge.kernel import InputError, Target
from skillgauge.store.episodes import Selection
from skillgauge.study.config_files import ReadTarget, read_mapping

Skippable = Literal["unscored", "no-op", "unpriceable"]


@frozen(kw_only=True)
class Variant:
    """A variant to try. A field that is None keeps what was recorded."""

    name: str
    target: Target | None
    instructions: str | None


@frozen(kw_only=True)
class RecordedFile:
    path: Path
    phase: str
    variants: tuple[Variant, ...]
    episodes: tuple[str, ...]
    selection: Selection
    only_corrected: bool
    skip: tuple[Skippable, ...]


@frozen(kw_only=True)
class _WrittenVariant:
    name: str = ""
    model: str | None = None
    prompt_file: str | None = None


@frozen(kw_only=True)
class _WrittenReplay(_WrittenVariant):
    version: Literal[1] = 1
    axis: Literal["prompt", "model"] | None = None
    phase: str = "reply_draft"
    variants: tuple[_WrittenVariant, ...] = field(validator=validators.min_len(1))
    host: str | None = None
    episodes: tuple[str, ...] = ()
    scan_id: str | None = None
    skip: tuple[Skippable, ...] = ()


def read_recorded_file(read_target: ReadTarget, path: Path) -> RecordedFile:
    document = read_mapping(path, "a list of `variants`")
    start, end = (document.spelling.get(key) for key in ("from", "to"))
    given = {key: value for key, value in document.items() if key not in ("from", "to")}
    # An id is text, also where YAML would read it as a number.
    if "scan_id" in document.spelling:
        given["scan_id"] = document.spelling["scan_id"]
    if spelt := getattr(given.get("episodes"), "spelling", None):
        given["episodes"] = [spelt.get(n, each) for n, each in enumerate(given["episodes"])]
    written = checked(given, _WrittenReplay, path, "sweep")
    try:
        selectors = sum(map(bool, (written.episodes, written.scan_id, start or end)))
        if selectors > 1:
            raise InputError("choose by `episodes`, by `scan_id` or by `from` and `to`: just one.")
        window = Window.between(start or "", end or "", ("from", "to")) if start or end else None
        variants = _variants(read_target, written, path.parent)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return RecordedFile(
        path=path,
        phase=written.phase,
        variants=variants,
        episodes=written.episodes,
        selection=Selection(
            host=written.host,
            conversation=written.scan_id,
            since=window.start if window else None,
            until=window.end if window else None,
        ),
        only_corrected=not selectors,
        skip=written.skip,
    )


def _variants(
    read_target: ReadTarget, written: _WrittenReplay, folder: Path
) -> tuple[Variant, ...]:
    variants: list[Variant] = []
    for each in written.variants:
        name = each.name.strip()
        if not name:
            raise InputError("each variant needs a `name`.")
        if {"prompt": each.model, "model": each.prompt_file, None: None}[written.axis]:
            raise InputError(f"with `axis: {written.axis}`, {name} may change nothing else.")
        model, file = each.model or written.model, each.prompt_file or written.prompt_file
        if not (model or file):
            raise InputError(f"{name} changes nothing: give it a `model` or a `prompt_file`.")
        target = read_target(model) if model else None
        instructions = read_text(folder / file) if file else None
        for other in variants:
            if other.name == name or (other.target, other.instructions) == (target, instructions):
                raise InputError(
                    f"{name} repeats {other.name}, in its name or in its content. "
                    "Change or remove one."
                )
        variants.append(Variant(name=name, target=target, instructions=instructions))
    return tuple(variants)
