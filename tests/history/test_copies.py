"""What later commands make from a conversation is forgotten with it."""

from skillgauge import ReplayOptions
from skillgauge.kernel import Case, ModelInfo
from skillgauge.kernel.episodes import PROVENANCE
from skillgauge.settings import default_home
from skillgauge.store import Store
from support import workshop
from support.drafter import is_reading, reading
from support.instructed import RULES
from support.judges import is_judging, judge_by
from support.real_use import AFTER, BEFORE, BODY, User, converse, install
from support.scripted import Scripted
from support.skills import write_skill
from support.transcripts import Session, stored_episodes

YES = ReplayOptions(yes=True)


def is_stored(text):
    return any(text.encode() in f.read_bytes() for f in default_home().glob("skillgauge.db*"))


def keep(asset, case):
    store = Store(default_home())
    store.cases.merge(asset, [case])
    store.close()


def test_the_trials_of_a_lead_are_forgotten_after_it_was_tried_again_with_other_mocks(home):
    write_skill(home / ".claude/skills", "greet", body=BODY)
    converse(home, "old", BEFORE)
    converse(home, "new", AFTER, calls=6)
    user = User(info=ModelInfo(supports=frozenset({"mocks"})))
    drafted, usual = [{"id": id, "quote": quote} for id, quote in RULES.items()], user.script
    shared = {"mcp": {"tracker": {"get": {"description": "Reads an issue."}}}}

    def script(model, request):
        if is_reading(request.prompt):
            return reading(drafted, ["task 2 a", "task 3 b"], mocks=shared)
        return usual(model, request) if "task" in request.prompt else "ok"

    user.script = script
    for fresh in (False, True):
        user.check("new", user_model="scripted:player", fresh=fresh)

    user.gauge.forget(everything=True)

    store = Store(default_home())
    sql = "SELECT DISTINCT input FROM trials WHERE fingerprint != ''"
    left = list(store.database.rows(sql))
    store.close()
    assert len(left) == len(["task 2 a", "task 3 b"])


def test_a_confirmed_lead_does_not_keep_the_words_of_a_forgotten_case(home):
    class Forgetful(User):
        def trial(self, model, request, number):
            followed, tokens = super().trial(model, request, number)
            slips = model == "new" and number == 0 and request.prompt.endswith(("9", "10"))
            own = {"DIAGNOSIS": model == "old"} if request.prompt == "task 0 x" else {}
            return followed | own | {RULES["greet"]: not slips}, tokens

    install(home)
    Session(days_ago=50).exchange("task 0 on my DIAGNOSIS", None).save(home)
    [private] = stored_episodes()
    converse(home, "old", BEFORE)
    converse(home, "new", AFTER, skips=["errors"], calls=1)
    extra = {PROVENANCE: [private.id]}
    keep("greet", Case(id="mined", prompt="task 0 x", rubric=("DIAGNOSIS",), extra=extra))
    user = Forgetful()
    settled = user.check("new").assets[0].settled_leads
    assert any("DIAGNOSIS" in each.note for each in settled), settled

    user.gauge.forget(private.id)

    assert not is_stored("DIAGNOSIS")


def test_held_out_tasks_that_are_drafted_from_a_mined_check_are_history_too(home, tmp_path):
    def script(model, request):
        prompt = request.prompt
        if is_reading(prompt):
            topic = "DIAGNOSIS" if "DIAGNOSIS" in prompt else "memo"
            own = {"assertions": [workshop.check("Name")]}
            return reading(tasks=[{"prompt": f"On {topic} {n}", **own} for n in range(5)])
        if is_judging(prompt):
            return judge_by(prompt, lambda _, work: "Name" in work.answer)
        if prompt.startswith("Revise"):
            return workshop.revision("Sign off. Look for the name.")
        signs = model == "old" or "Look for" in (request.skill.body if request.skill else "")
        return f"{prompt} {'Name' * signs}"

    skill = write_skill(tmp_path, "memo", body="Sign off.")
    Session().exchange("On my DIAGNOSIS", None).save(home)
    [private] = stored_episodes()
    extra = {PROVENANCE: [private.id]}
    keep("memo", Case(id="mined", prompt="Write", rubric=("Names my DIAGNOSIS",), extra=extra))
    world, options = Scripted(script), ReplayOptions(yes=True, judges="scripted:judge")
    world.gauge.audit(skill, baseline="scripted:old", model="scripted:new", options=options)
    models = {"model": "scripted:new", "generator": "scripted:writer"}
    assert world.gauge.evolve(skill, **models, options=options).status == "proven"

    world.gauge.forget(private.id)

    assert not is_stored("DIAGNOSIS")
