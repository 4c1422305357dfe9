"""The rules of findings, for a world in which every answer is known. It uses none of the product.

The rules leave a few outcomes to the number of stored trials, such as what a retired baseline can
prove. There the model allows either outcome once, and from then on holds the product to it.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

from findings.world import BALLAST, HINT, HOST, JUDGED, TOLD, WORDS

OPEN, FIXED, ACCEPTED, DELETED = "open", "fixed", "accepted", "deleted"


class Question(NamedTuple):
    """What a finding is about: the fault that it shows, and the case if it is a check."""

    fault: str
    case: str | None = None


RATE, CHOICE_RATE, TOKENS = Question(BALLAST), Question("shy"), Question("wordy")
INSTRUCTION = Question(TOLD)


class Baseline(NamedTuple):
    arms: tuple
    """Several, if its stored trials may be from several versions of the host."""
    is_sure: bool = True
    """Whether it has, or can take, the trials that a proof needs."""


@dataclass
class Finding:
    state: str = OPEN
    cases: dict = field(default_factory=dict)
    """The cases that showed it, as they were worded at the last proof."""
    compared: frozenset = frozenset()
    """The checks that its case had when it was last compared."""
    share_lost: float = 0
    proven_in: set = field(default_factory=set)
    undone_by: set = field(default_factory=set)
    """The versions that it was proven against, where only an edit differed."""
    causes: set = field(default_factory=set)


class Study(NamedTuple):
    asked: str
    arm: object
    step: int


class Ledger:
    """What the rules say of one skill. It follows the skill through any rename or move."""

    def __init__(self, skill):
        self.skill = skill
        self.findings = {}
        self.studies = []
        self.runs = []
        self.reference = None
        self.good_checks = []
        self.checks = []
        self.recorded = None
        """The cases of a reference that was recorded deeply enough to outlive its model."""
        self.last_check = None
        self.is_overruled = False
        self._turn_on_grades = set()

    def state(self, target, question):
        finding, version = self.findings[target, question], self.skill.version
        if self.is_overruled and question.fault == JUDGED:
            return None
        state = finding.state
        if state == FIXED and version in finding.proven_in:
            state = OPEN
        if state == OPEN and version in finding.undone_by:
            return FIXED
        return DELETED if state == OPEN and self._is_deleted(question, finding) else state

    def open(self):
        return {key for key in self.findings if self.state(*key) == OPEN}

    def undecided(self):
        """A grade changes a trial's share of passed checks, and with it which trials' tokens
        compare and how far a rate fell. The model does not work that out."""
        return self._turn_on_grades if self.is_overruled else set()

    def target_in_use(self, setting, meant, changed_at):
        """`meant` is the model that last answered to the setting, if that is known."""
        every = [*self.runs, *self.studies]  # A `run` counts only if nothing else does.
        if meant:
            return meant if any(each.arm.model.name == meant for each in every) else None
        named = [each for each in every if setting in (each.asked, each.arm.model.name)]
        since = [each for each in every if each.step > changed_at]
        return (named or since)[-1].arm.model.name if named or since else None

    def baselines_of_check(self, arm):
        """The reference, and the last good check of another version or model since then."""
        others = [each for each in self.good_checks if each[:2] != arm[:2]]
        if not others and (not self.reference or self.reference[:2] == arm[:2]):
            others = [each for each in self.checks if each[:2] != arm[:2]]  # Better than nothing.
        return [each for each in (self.reference, *others[-1:]) if each]

    def has_lost_a_check(self, arm):
        """Whether some finding must be open, even if the reference can take no more trials."""
        return any(
            self.skill.cases[question.case] == (self.recorded or {}).get(question.case)
            and self._passes(self.reference, question)
            and not self._passes(arm, question)
            for question in self._questions()
            if question.case and question.fault in WORDS
        ) and not any(each.state == ACCEPTED for each in self.findings.values())

    def compare(self, study, baselines, kinds, shown):
        """`kinds` are the faults that the study looks for, and `shown` what the product found."""
        self.studies.append(study)
        arm = study.arm
        for question in self._questions():
            if question.fault in kinds and not self._passes(arm, question):
                self._test(arm, question, baselines, shown.get((arm.model.name, question)))
        for (target, question), finding in self.findings.items():
            case = self.skill.cases.get(question.case)
            if not (case and baselines and target == arm.model.name and question.fault in kinds):
                continue
            is_dropped = self.state(target, question) == OPEN and (target, question) not in shown
            if is_dropped or any(each.is_sure for each in baselines):
                finding.compared = case.checks

    def see_what_was_undone(self, arm):
        """Once a study has seen that an edit was undone, a further edit does not bring it back."""
        for (target, _), finding in self.findings.items():
            is_undone = target == arm.model.name and arm.version in finding.undone_by
            if is_undone and finding.state == OPEN:
                finding.state = FIXED

    def retry(self, arm, kinds, *, in_any_wording):
        """New trials of the open findings, enough to refute them."""
        self.see_what_was_undone(arm)
        for (target, question), finding in self.findings.items():
            is_asked = target == arm.model.name and question.fault in kinds
            is_asked &= question != INSTRUCTION or self._is_instructed()
            if not (is_asked and self._has_its_check(question, finding)):
                continue
            endings = {(name, case.ending) for name, case in self.skill.cases.items()}
            is_same = all(
                (name, case.ending) in endings
                for name, case in finding.cases.items()
                if question != INSTRUCTION or name in self.skill.cases
            )
            if (is_same or in_any_wording) and question.fault not in arm.faults:
                finding.state = FIXED
                finding.proven_in.discard(arm.version)

    def checked(self, arm, baseline):
        self.last_check = arm
        if baseline and not (self.reference or self.checks or self._is_failing(baseline)):
            self.reference = baseline
        self.checks.append(arm)
        if not (
            self._is_failing(arm) or any(target == arm.model.name for target, _ in self.open())
        ):
            if not self.reference and self.checks == [arm] and not baseline:
                self.recorded = dict(self.skill.cases)
            self.reference = self.reference or arm
            self.good_checks.append(arm)

    def accept(self, study):
        self.studies.append(study)
        self.reference, self.good_checks, self.checks = study.arm, [], []
        self.recorded = dict(self.skill.cases)
        for key, finding in self.findings.items():
            if key[0] == study.arm.model.name and self.state(*key) == OPEN:
                finding.state = ACCEPTED

    def _test(self, arm, question, baselines, found):
        """Compare what fails now with each baseline. `found` is the product's finding, if any."""
        first, finding, is_certain = None, None, False
        for baseline in baselines:
            passed = [old for old in baseline.arms if self._passes(old, question)]
            # Trials stop once the checks are proven, which may be too soon for the rate.
            is_sure = baseline.is_sure and question not in (RATE, CHOICE_RATE)
            is_sure &= len(passed) == len(baseline.arms)
            if question.fault == "wordy":  # Only trials that did equally well compare.
                changed = {word for old in passed for word in old.faults ^ arm.faults}
                is_sure &= changed.isdisjoint([*WORDS, TOLD])
            is_judged = any(JUDGED in each.faults for each in (arm, *passed))
            if passed and is_judged and not is_sure and question in (RATE, TOKENS):
                self._turn_on_grades.add((arm.model.name, question))
            if not (is_sure or (passed and found)):
                continue
            is_certain |= is_sure
            finding = self._prove(arm, question, passed)
            if is_sure or found.baseline == f"{HOST}:{passed[0].model.name}":
                first = first or passed[0].version
            # A study pays for one proof. Other versions have too few trials.
            if finding and passed[0].version == first:
                finding.undone_by |= _before_the_edit(passed, arm, found)
        if finding and question == INSTRUCTION and not is_certain:
            # A case that was edited since has no stored trials to compare with.
            finding.cases = {name: finding.cases[name] for name in found.cases}

    def _prove(self, arm, question, passed):
        finding = self.findings.setdefault((arm.model.name, question), Finding())
        is_worse = question == RATE and self._share_lost() > finding.share_lost
        if finding.state == ACCEPTED and not is_worse:
            return None
        if finding.state != OPEN:
            finding.state, finding.undone_by = OPEN, set()
        is_of_size = question.fault == "wordy"
        finding.cases = dict(self.skill.cases) if is_of_size else self._cases_of(question)
        finding.compared = frozenset()
        finding.share_lost = self._share_lost()
        finding.proven_in.add(arm.version)
        finding.undone_by -= {arm.version}
        finding.causes |= {cause for old in passed for cause in _causes(old, arm, question.fault)}
        return finding

    def _questions(self):
        checks = [
            Question(word, name)
            for name, case in self.skill.cases.items()
            for word in (BALLAST, "shy", *dict(case.checks))
        ]
        told = [INSTRUCTION] * self._is_instructed()
        return [*checks, RATE, CHOICE_RATE, Question("eager"), TOKENS, *told]

    def _is_instructed(self):
        """Whether the instruction grades anything: it is listed, and its line is in the skill."""
        return self.skill.has_instruction and bool(self.skill.version.line)

    def _cases_of(self, question):
        """The cases that can show the fault."""
        return {
            name: case
            for name, case in self.skill.cases.items()
            if question in (RATE, CHOICE_RATE, INSTRUCTION) or name == question.case
            if case.ending != HINT or question.fault == "shy"
        }

    def _passes(self, arm, question):
        is_hinted = question.fault in (*WORDS, TOLD) and not self._cases_of(question)
        return is_hinted or question.fault not in arm.faults

    def _is_failing(self, arm):
        return BALLAST in arm.faults and self._share_lost() == 1

    def _share_lost(self):
        return len(self._cases_of(RATE)) / len(self.skill.cases)

    def _has_its_check(self, question, finding):
        """Whether the suite still has the finding's case and check, in the same words."""
        if question == INSTRUCTION and not self.skill.has_instruction:
            return False
        if question.case is None:
            return not finding.cases or bool(finding.cases.keys() & self.skill.cases.keys())
        then, now = finding.cases[question.case], self.skill.cases.get(question.case)
        return now and dict(then.checks).get(question.fault) == dict(now.checks).get(question.fault)

    def _is_deleted(self, question, finding):
        if self._has_its_check(question, finding):
            return False
        # A check that is new may be the old one reworded. That shows once it is compared.
        case = self.skill.cases.get(question.case)
        return not case or case.checks <= finding.cases[question.case].checks | finding.compared


def _before_the_edit(passed, arm, found):
    """The versions that passed on this model too, as they have if the edit alone is blamed."""
    is_attributed = found and found.cause == "edit"
    alike = (old for old in passed if old.host == arm.host)
    return {old.version for old in alike if old.model == arm.model or is_attributed}


def _causes(old, new, fault):
    """What may be blamed. Where several things changed, a report need not single one out."""
    parts = zip(("edit", "model", "host"), old, new, strict=True)
    changed = {cause: after for cause, before, after in parts if before != after}
    guilty = {cause for cause, after in changed.items() if fault in after.faults}
    return guilty | ({"both", "unknown"} if len(changed) > 1 else set())
