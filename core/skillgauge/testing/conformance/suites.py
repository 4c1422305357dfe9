"""What every suite reader must do."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path

from attrs import field, frozen

from skillgauge.kernel import Case, InputError, SuiteReader
from skillgauge.testing.conformance.expecting import (
    as_windows_saves,
    damaged,
    expect,
    folder_with,
    raising_only,
    unchanged,
)


@frozen(kw_only=True)
class SuiteReaderRig:
    reader: SuiteReader
    filename: str
    """The file's path, relative to an asset's `evals` folder."""
    text: str
    """A sound suite."""
    prompts: Sequence[str]
    """The prompts of the suite's cases, in order."""
    beside: Mapping[str, str] = field(factory=dict)
    """The other files in `evals` that the suite needs."""
    is_found: bool = True
    """False for a format that is read only when `--cases` names it."""


def reads_a_sound_suite(rig: SuiteReaderRig) -> None:
    cases = _read(rig, rig.text) or ()
    expect([case.prompt for case in cases], list(rig.prompts), "the prompts")
    expect(len({case.id for case in cases}), len(cases), "the number of different ids")


def finds_only_its_suites(rig: SuiteReaderRig) -> None:
    with _asset(rig, rig.text) as asset:
        found = len(list(rig.reader.find(asset / "evals")))
    expect(found, int(rig.is_found), "the number of suites found beside a README")


def leaves_other_formats_alone(rig: SuiteReaderRig) -> None:
    for name in ("other.json", "other.yaml", "other.txt"):
        with folder_with({name: '{"unheard_of": 1}'}) as folder, raising_only(given=name):
            expect(rig.reader.read(folder / name, folder), None, f"what it makes of {name}")


def reads_a_bom_and_crlf(rig: SuiteReaderRig) -> None:
    with raising_only(given="a byte order mark and CRLF"):
        expect(_read(rig, as_windows_saves(rig.text)), _read(rig, rig.text), "the cases")


def refuses_damage_as_bad_input(rig: SuiteReaderRig) -> None:
    for content in damaged(rig.text):
        with raising_only(InputError, given=repr(content)):
            _read(rig, content)


def only_reads(rig: SuiteReaderRig) -> None:
    with _asset(rig, rig.text) as asset, unchanged(asset):
        for path in (*rig.reader.find(asset / "evals"), asset / "evals" / rig.filename):
            rig.reader.read(path, asset)


SUITE_READER_CHECKS: Sequence[Callable[[SuiteReaderRig], None]] = (
    reads_a_sound_suite,
    finds_only_its_suites,
    leaves_other_formats_alone,
    reads_a_bom_and_crlf,
    refuses_damage_as_bad_input,
    only_reads,
)


def _asset(rig: SuiteReaderRig, content: str | bytes) -> AbstractContextManager[Path]:
    files = {"README.md": "About these cases.\n", **rig.beside, rig.filename: content}
    return folder_with({f"evals/{name}": each for name, each in files.items()})


def _read(rig: SuiteReaderRig, content: str | bytes) -> list[Case] | None:
    with _asset(rig, content) as asset:
        # What it finds may be the file's folder.
        path = next(iter(rig.reader.find(asset / "evals")), asset / "evals" / rig.filename)
        cases = rig.reader.read(path, asset)
        return None if cases is None else list(cases)
