"""References to approvals that were given elsewhere, each for one exact revision."""

from pathlib import Path

from attrs import frozen

from skillgauge.files.json import read_json
from skillgauge.files.records import checked
from skillgauge.kernel import InputError


@frozen
class _Approval:
    revision: str
    reference: str


def read_approvals(path: Path | None) -> dict[tuple[str, str], str]:
    """Approval references, by subject and revision. A blank reference approves nothing."""
    if path is None:
        return {}
    document = read_json(path)
    if not isinstance(document, dict):
        raise InputError(f'{path} must be {{"NAME": {{"revision": ..., "reference": ...}}}}.')
    approvals = {}
    for subject, given in document.items():
        for entry in given if isinstance(given, list) else [given]:
            if not isinstance(entry, dict):
                raise InputError(f"{path}: {subject} needs a `revision` and a `reference`.")
            approval = checked(entry, _Approval, path, subject)
            if approval.reference.strip():
                approvals[subject, approval.revision] = approval.reference
    return approvals
