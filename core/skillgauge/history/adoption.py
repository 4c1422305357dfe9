"""How often the user accepted what a skill would have done."""

from attrs import frozen

from skillgauge.kernel import Text
from skillgauge.kernel.episodes import ShadowVerdict
from skillgauge.stats.agreement import rate_and_interval
from skillgauge.stats.rates import wilson
from skillgauge.store import Store


@frozen(kw_only=True)
class ShadowAdoption:
    """How often people accepted a skill's shadow verdicts.

    Silence is counted separately, or a skill that never fires would be adopted every time.
    """

    accepted: int
    overridden: int
    rate: float | None
    """The adoption rate among the reviewed verdicts in which the skill would have fired."""
    interval: tuple[float, ...] | None
    rightly_quiet: int
    wrongly_quiet: int
    unreviewed: int

    def __str__(self) -> str:
        rate = rate_and_interval(self.accepted, self.accepted + self.overridden)
        quiet = self.rightly_quiet + self.wrongly_quiet
        return rate + (f", rightly quiet on {self.rightly_quiet}/{quiet}" if quiet else "")


SIMULATED = "simulated"
"""The key in `ShadowVerdict.extra` for the calls to tools that the trial did not have."""

ADVISORY = Text("Shadow results are advisory, and gate nothing.", "muted")


def standing_verdicts(store: Store, skill: str, version: str) -> list[ShadowVerdict]:
    """For each episode, this version's latest verdict that is not an error."""
    verdicts = store.shadows.of_subject(skill)
    usable = (v for v in verdicts if v.version == version and v.eligible is not None)
    return list({verdict.episode: verdict for verdict in usable}.values())


def shadow_adoption(store: Store, skill: str, version: str) -> ShadowAdoption:
    said = [
        (verdict.eligible, grade and grade.accepted)
        for verdict in standing_verdicts(store, skill, version)
        for grade in [store.grades.latest(verdict.episode, verdict.id)]
    ]
    accepted, overridden = said.count((True, True)), said.count((True, False))
    reviewed = accepted + overridden
    return ShadowAdoption(
        accepted=accepted,
        overridden=overridden,
        rate=accepted / reviewed if reviewed else None,
        interval=wilson(accepted, reviewed) if reviewed else None,
        rightly_quiet=said.count((False, True)),
        wrongly_quiet=said.count((False, False)),
        unreviewed=sum(word is None for _, word in said),
    )
