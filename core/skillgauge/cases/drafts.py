"""Writing cases as drafts, each time to a new file, so that no one's work is touched."""

import itertools
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import yaml
from attrs import asdict, evolve

from skillgauge.files.text import write_text
from skillgauge.kernel import Assertion, Case, InputError
from skillgauge.suites.mock_writing import written_mocks

_HEADER = "# Written as drafts. Read each case, edit it freely, then: skillgauge cases approve\n"


def new_drafts(cases: Iterable[Case], existing: Sequence[Case]) -> list[Case]:
    """`cases` as drafts, each with an id that is free, and without those that the suite has."""
    ids = {case.id for case in existing}
    known = [_substance(case) for case in existing]
    drafts = []
    for case in cases:
        if _substance(case) not in known:
            known.append(_substance(case))
            free = next(each for each in _numbered(case.id) if each not in ids)
            ids.add(free)
            drafts.append(evolve(case, id=free, draft=True))
    return drafts


def write_drafts(evals: Path, stem: str, drafts: Sequence[Case]) -> Path:
    """Write `new_drafts`, or approved cases, to a new file: `STEM.cases.yaml`, or `STEM-2...`."""
    text = (_HEADER if any(case.draft for case in drafts) else "") + as_yaml(drafts)
    paths = (evals / f"{name}.cases.yaml" for name in _numbered(stem))
    path = next(path for path in paths if not os.path.lexists(path))
    try:
        evals.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"{path} cannot be written: {error.strerror}. Check the folder's permissions."
        ) from error
    write_text(path, text)
    return path


def as_yaml(cases: Sequence[Case]) -> str:
    document = {"cases": [_entry(case) for case in cases]}
    return yaml.dump(document, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=100)


def _numbered(name: str) -> Iterator[str]:
    yield name
    yield from (f"{name}-{number}" for number in itertools.count(2))


def _substance(case: Case) -> Case:
    return evolve(case, id="", draft=False, extra={})


def _entry(case: Case) -> dict[str, Any]:
    try:
        files = {file.path: file.content.decode() for file in case.files}
        check_files = {file.path: file.content.decode() for file in case.check_files}
    except UnicodeDecodeError:
        raise InputError(
            f"Case {case.id!r} has a binary file, which no draft can hold. Write that case by hand."
        ) from None
    try:
        mocks = written_mocks(case.mocks)
    except ValueError as error:
        raise InputError(
            f"In case {case.id!r} {error}, which no draft can hold. Write that case by hand."
        ) from None
    optional = {
        "assertions": [_assertion_entry(assertion) for assertion in case.assertions],
        "rubric": list(case.rubric),
        "pairwise": [asdict(e) if e.against else e.criterion for e in case.pairwise],
        "reference": case.reference,
        "files": files,
        "setup": list(case.setup),
        "env": dict(case.env),
        "mocks": mocks,
        "turns": list(case.turns),
        "user": case.user and asdict(case.user),
        "check_files": check_files,
        "workdir": case.workdir,
        "max_tokens": case.max_tokens,
        "skill": case.skill,
        "standalone": case.standalone,
    }
    return {
        "id": case.id,
        "draft": case.draft,
        "prompt": case.prompt,
        "trigger_expected": case.should_trigger,
        **{key: value for key, value in optional.items() if value},
        **case.extra,
    }


def _assertion_entry(assertion: Assertion) -> dict[str, Any]:
    entry = {"type": assertion.type, "target": assertion.target, "weight": assertion.weight}
    return {**entry, **assertion.options}


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_text(self, text: str) -> yaml.Node:
        # Only double quotes keep the line breaks that a reader would turn into LF.
        style = '"' if re.search("[\r\x85\u2028\u2029]", text) else "|" if "\n" in text else None
        return self.represent_scalar("tag:yaml.org,2002:str", text, style)


_Dumper.add_representer(str, _Dumper.represent_text)
_Dumper.add_multi_representer(dict, _Dumper.represent_dict)
_Dumper.add_multi_representer(list, _Dumper.represent_list)
