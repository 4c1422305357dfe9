import pytest

from skillgauge.kernel import Message, Score
from skillgauge.suites.scoring import total_of
from skillgauge.suites.trace_grades import TraceGrade
from support.suites import grade, read, skill_with

SPEC = {"cases": {"files": ["evals/cases/a.yaml"], "defaults": {"expect": {"exit_code": 0}}}}


def case_with(tmp_path, **keys):
    files = {"eval.yaml": SPEC, "cases/a.yaml": {"input": {"prompt": "Hi"}, **keys}}
    [case] = read(skill_with(tmp_path, files))
    return case


@pytest.mark.parametrize(
    "keys",
    [
        {"expect": {"must_contain": ["Mango"]}},
        {"expect": {"must_not_contain": ["mango"]}},
        {"judge": {"type": "rule_based", "success": [{"output_contains": {"any": ["(", "Ma"]}}]}},
        {"judge": {"type": "rule_based", "success": [{"output_matches": {"all": ["^M.*o$"]}}]}},
        {"judge": {"type": "rule_based", "failure": [{"output_contains": {"any": ["mango"]}}]}},
    ],
)
def test_rules_mind_letter_case_and_read_the_last_message(tmp_path, keys):
    case = case_with(tmp_path, **keys)

    def passes(*texts):
        messages = tuple(Message("assistant", text) for text in texts)
        return grade(case, "\n\n".join(texts), messages=messages).passed

    assert (passes("mango", "Mango"), passes("Mango", "mango")) == (True, False)


@pytest.mark.parametrize(
    ("contains", "met", "passed"), [(1, 7, True), (1, 6, False), (0, 10, False)]
)
def test_the_threshold_is_a_share_of_the_criteria_alone(tmp_path, contains, met, passed):
    judge = {"type": "agent_judge", "criteria": [*"abcdefghij"]}
    case = case_with(tmp_path, expect={"must_contain": ["a"]}, judge=judge)
    scores = (Score("text", contains), *(Score(c, int(n < met)) for n, c in enumerate(case.rubric)))

    assert TraceGrade(scores, (), total=total_of(case, scores)).passed is passed


def test_what_cannot_run_is_named(tmp_path):
    judge = {"type": "script", "script_path": "a.sh"}

    case = case_with(tmp_path, judge=judge, context={"git": {"init": True}})

    assert "script_path" in case.unrunnable[0]
    assert "`git`" in case.blocker
