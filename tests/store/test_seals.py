"""A snapshot that was edited or damaged in the store never reaches a trial."""

from functools import partial

import pytest

from skillgauge.kernel import StoreError
from skillgauge.settings import default_home
from support.scripted import Scripted
from support.skills import say_ok_cases, write_skill

DAMAGES = {
    "edited": lambda notes: notes.write_text("other"),
    "emptied by a power cut": lambda notes: notes.write_text(""),
    "deleted": lambda notes: notes.unlink(),
    "joined by another": lambda notes: notes.with_name("more.md").write_text("more"),
}


def skill_with_notes(folder, text):
    return write_skill(folder, cases=say_ok_cases(1), files={"notes.md": text})


def notes_of(request):
    files = request.skill.folder.glob("*.md")
    return {file.name: file.read_text() for file in files if file.name != "SKILL.md"}


@pytest.mark.parametrize("damage", DAMAGES.values(), ids=DAMAGES)
def test_the_present_version_is_copied_again(tmp_path, damage):
    skill, seen = skill_with_notes(tmp_path, "notes"), []
    scripted = Scripted(lambda model, request: seen.append(notes_of(request)) or "ok")
    scripted.run(skill)
    damage(next(default_home().glob("snapshots/*/notes.md")))

    assert scripted.run(skill).calls == 0
    scripted.run(skill, fresh=True)

    assert seen == [{"notes.md": "notes"}] * 2


def test_an_older_version_that_was_damaged_is_refused(tmp_path):
    scripted = Scripted(lambda model, request: "ok")
    scripted.run(skill_with_notes(tmp_path, "first"), "old")
    notes = next(default_home().glob("snapshots/*/notes.md"))
    skill = skill_with_notes(tmp_path, "second")
    audit = partial(scripted.gauge.audit, skill, baseline="scripted:old", model="scripted:new")

    notes.write_text("damaged")
    with pytest.raises(StoreError, match="has changed since it was stored"):
        audit(attribute=True)

    notes.write_text("first")
    assert audit(attribute=True).outcome == "ok"
