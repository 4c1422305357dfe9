"""Months of real use of the skill of `instructed.py`, as Claude Code transcripts."""

from support.instructed import RULES, Followers, write_instructed, write_instructions
from support.transcripts import Session

BODY = "\n".join(RULES.values())


def install(home, name="greet", **more):
    """Its `greet` has an assertion, which costs nothing. The other instructions need a judge."""
    folder = write_instructed(home / ".claude/skills", name, **more)
    entries = [{"id": id, "quote": quote} for id, quote in RULES.items()]
    entries[0]["assertions"] = [{"type": "contains", "target": f"Did: {RULES['greet']}"}]
    write_instructions(folder, entries)
    return folder


def converse(home, model, days, *, skips=(), skill="greet", body=BODY, calls=0, then=None, **host):
    """One conversation for each of `days` ago. `skips` are as in `Followers`."""
    for day in days:
        session = Session((skill, "other"), model=model, days_ago=day, **host)
        session.user(f"task 1 for the letter to customer number{day}")
        if "choice" not in skips:
            session.skill(skill, body)
        for _ in range(calls):
            session.tool("Bash", {"command": "ls"}, is_error="errors" in skips)
        lines = (f"{'Skipped' if id in skips else 'Did'}: {words}" for id, words in RULES.items())
        session.answer("\n".join(lines))
        if then:
            session.user(then).answer("\n".join(f"Did: {words}" for words in RULES.values()))
        session.save(home)


BEFORE, AFTER = range(40, 28, -1), range(20, 8, -1)


def with_a_loss(home, *skips):
    folder = install(home)
    converse(home, "old", BEFORE)
    converse(home, "new", AFTER, skips=skips)
    return folder


class User(Followers):
    def trial(self, model, request, number):
        return super().trial(model, request, number) if request.skill else ({}, 1)

    def row(self, name="greet"):
        return next(each for each in self.gauge.status().assets if each.name == name)

    def leads(self, name="greet"):
        return [(each.signal, *each.change.values()) for each in self.row(name).real_use]

    def from_history(self, *paths, **flags):
        return self.gauge.check(list(paths), from_history=True, options=self.options(**flags))

    def own_prompts(self):
        return [(model, each.prompt) for model, each in self.calls if "customer" in each.prompt]
