"""Our verdicts beside those of the tool that a suite was written for."""

import json
import subprocess
import sys
from collections import Counter
from collections.abc import Iterable, Mapping

from attrs import field, frozen

Verdicts = Mapping[str, bool | None]
"""By case. None is ungraded or skipped here, and an error there."""


@frozen
class Comparison:
    theirs: Verdicts
    ours: Verdicts
    kinds: Mapping[str, Iterable[str]]
    """What each case exercises, such as the types of its checks."""
    about: Mapping[str, str] = field(factory=dict)

    def __add__(self, other):
        pairs = ((self.theirs, other.theirs), (self.ours, other.ours))
        pairs += ((self.kinds, other.kinds), (self.about, other.about))
        return Comparison(*({**one, **two} for one, two in pairs))

    @property
    def graded(self):
        return [case for case in self.theirs if self.ours.get(case) is not None]

    @property
    def graded_share(self):
        return len(self.graded) / len(self.theirs)

    @property
    def disagreements(self):
        """The cases that only one tool passes, and those that only we run."""
        return [
            f"{case}: theirs {self.theirs.get(case, 'absent')}, ours {ours}: {self.about.get(case)}"
            for case, ours in self.ours.items()
            if ours is not None and (case not in self.theirs or ours != bool(self.theirs[case]))
        ]

    def report(self):
        cases, graded, passed = (
            Counter(kind for case in chosen for kind in set(self.kinds[case]))
            for chosen in (self.theirs, self.graded, filter(self.ours.get, self.graded))
        )
        rows = (f"{k:36} {cases[k]:6} {graded[k]:6} {passed[k]:6}" for k in sorted(cases))
        total = (
            f"{len(self.theirs)} cases, {len(self.graded)} graded ({self.graded_share:.1%}), "
            f"{sum(map(bool, self.theirs.values()))} pass there, {len(self.disagreements)} disagree"
        )
        return "\n".join((f"{'':36}  cases graded passed", *rows, *self.disagreements, total))


def our_verdicts(skill, environ, *flags):
    command = [sys.executable, "-m", "skillgauge", "run", skill, "--format=json", "--yes", *flags]
    ran = subprocess.run(command, cwd=skill.parent, env=environ, capture_output=True, text=True)
    (skill.parent / "ours.json").write_text(ran.stdout)
    assert '"assets"' in ran.stdout, ran.stdout + ran.stderr
    [asset] = json.loads(ran.stdout)["assets"]
    return {
        c["id"]: bool(c["passed"]) if c["passed"] + c["failed"] else None for c in asset["cases"]
    }
