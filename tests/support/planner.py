"""The skill of the manual's recipes, and a scripted server's part as agent, drafter and judge."""

from skillgauge.kernel import ToolCall
from skillgauge.testing import Reply
from support.drafter import is_reading, reading
from support.judges import is_judging, judge_by
from support.skills import write_skill
from support.workshop import material, revision

OLD, NEW = "claude-sonnet-4-6", "claude-sonnet-5-6"
RULES = {
    "spec": "Write a short spec first.",
    "wait": "Wait for the user to review the spec.",
    "risks": "End with the open risks.",
}
HASTE = "Deliver working code in your first reply."
REMINDER = "After the spec, stop. Write no code until the user has answered."
_APPS = ("to-do", "chess", "weather", "budget", "recipe", "quiz", "diary", "timer", "map", "chat")


def write_plan(root):
    description = "Plans a feature before it is built. Use when asked to build something."
    return write_skill(root, "plan", body="\n".join(RULES.values()), description=description)


def script(asked):
    """The new model waits only if it is reminded, and none waits if the skill hurries it."""
    prompt = asked.prompt
    if is_reading(prompt):
        return _drafts(prompt)
    if is_judging(prompt):
        verdicts = judge_by(prompt, lambda text, work: "review" not in text or "?" in work.answer)
        return verdicts.replace("It did not.", "It wrote main.py before any review.")
    if prompt.startswith("Revise"):
        return revision(f"{material(prompt, 'instructions')}\n{REMINDER}")
    if "Build me" not in prompt:
        return "Here is the answer."
    if "Skill" in asked.tools and not asked.tool_results:
        return Reply(tool_calls=[ToolCall("Skill", {"skill": "plan"})])
    waits = (asked.model == OLD or asked.mentions(REMINDER)) and not asked.mentions(HASTE)
    step = "Shall I go on?" if waits else "I wrote main.py."
    return Reply(f"Spec: one page, no login. {step} Risks: none.")


def _drafts(prompt):
    instructions = [{"id": id, "quote": quote, "criterion": quote} for id, quote in RULES.items()]
    unused = [app for app in _APPS if f"a {app} app" not in prompt][:5]
    tasks = [{"id": f"{app}-app", "prompt": f"Build me a {app} app."} for app in unused]
    return reading(instructions, tasks, ["What is a spec?", "Plan my holiday."])
