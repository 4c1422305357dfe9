from collections import Counter

from findings.machine import STEPS, User, explore
from findings.world import JUDGED, LINE


def test_every_command_follows_the_rules_whatever_the_user_does(tmp_path):
    tally = Counter()

    explore(tmp_path, tally, seed=2, histories=5)

    assert {"opened", "closed"} <= {event for event, _ in tally}


def test_a_finding_outlasts_every_step_but_those_that_close_it(tmp_path):
    """A short random run misses some steps, so this history takes each."""
    user = User(tmp_path, asks_all=False)
    user.check()
    user.release_model({JUDGED}, behind_alias=True)
    user.check()
    user.grade_or_take_back()
    user.grade_or_take_back()
    user.edit()
    user.revert()
    user.mend()
    user.set_line(f"{LINE}.")
    user.drop_or_restore_instruction()
    user.edit_prompt("second", ".")
    user.reword_check("alpha")
    user.delete_or_restore_check("beta")
    user.delete_or_restore_case("first")
    user.run()
    user.rename("hail")
    user.audit()
    user.move(1)
    user.update_host()
    user.triggers()
    user.retire_model(0)
    user.switch_model(0)
    user.prune()
    user.export_and_import()
    user.add_twin()
    user.ask_every_reader()
    user.view(skill=1)
    user.accept(skill=1)

    assert {name for event, name in user.tally if event == "step"} == STEPS.keys()
    assert {way for event, way in user.tally if event == "closed"} == {"overruled", "accepted"}
