"""The digest under which a case's trials are filed."""

import hashlib
import json
from collections import Counter
from collections.abc import Sequence

from skillgauge.kernel.cases import Case
from skillgauge.kernel.codec import to_json_value
from skillgauge.store.blobs import digest_of

_PROGRAMS = (b"#!", b"\x7fELF")
"""The first bytes of a program. Some file systems call every file executable, so the content must
agree."""


def case_inputs(cases: Sequence[Case]) -> dict[str, str]:
    """For each case id, a digest of what the model is shown. A case's checks play no part."""
    seen: Counter[str] = Counter()
    inputs = {}
    for case in cases:
        files = sorted((file.path, digest_of(file)) for file in case.files)
        shown = digest([case.prompt, files, case.max_tokens, *optional_inputs(case)])
        # Cases that share a prompt get trials of their own: one trial counted twice is no evidence.
        inputs[case.id] = f"{shown}.{seen[shown]}"
        seen[shown] += 1
    return inputs


def optional_inputs(case: Case) -> list[dict[str, object]]:
    """The optional inputs that the case sets. Unset ones are left out, so a new kind of input
    changes no stored digest."""
    programs = (f.path for f in case.files if f.mode & 0o100 and f.content.startswith(_PROGRAMS))
    added = {
        "setup": case.setup,
        "turns": case.turns,
        "user": case.user and [case.user.brief, case.user.max_turns],
        "workdir": case.workdir,
        "skill folders": case.skill_folders,
        "programs": sorted(programs),
        "env": sorted(case.env.items()),
        "mocks": [to_json_value(service) for service in case.mocks],
    }
    return [{name: value for name, value in added.items() if value}] if any(added.values()) else []


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:32]
