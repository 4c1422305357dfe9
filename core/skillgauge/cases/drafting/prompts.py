"""What the drafter is told. Answers are stored by their prompts, so a rewording is paid for."""

from collections.abc import Sequence
from typing import NamedTuple

MOST_INSTRUCTIONS, MOST_TURNS = 40, 8

OPENING = """\
Draft a test of an AI agent's skill.

A skill is a text that tells an agent how to do one kind of work. We want to know which of its
instructions an agent stops following when the model or the skill changes. So an agent that has the
skill gets a few tasks. A judge reads each transcript: the messages, the tool calls and their
results in order, and the files written. For each instruction it says followed, not followed, or did
not apply. The judge is given only the instruction's "when" and "criterion", and not the skill.

The test is good if both of these hold:
- An agent that does what the skill says passes everything, whatever its wording, its layout and its
  choices where the skill leaves them open.
- An agent that skips a step, acts before it has approval, stops halfway or ignores a format fails
  the very instruction that it broke."""

_NEEDS = """\
# needs
What the skill needs from the machine or from an outside service. Often nothing. Leave out bash,
git, python3 and the standard Unix commands, the agent's own tools, other skills, and whatever
belongs to the user's project or is only an example.
- "kind" and "name" are one of:
  shell           it must run commands or write files; the name is "shell"
  program         a local program, by its command, such as ffmpeg
  python-package  by the name that is imported
  node-package    by its npm name
  variable        an environment variable, such as an API key
  os              darwin, linux or win32, if it works on no other
  service         a command that needs an account or the network, such as aws or gh
  mcp-server      an MCP server or connector, by its short name
  web-api         a host name
- "essential" is true only if a typical task cannot be done without it. The skill is not tested at
  all while an essential need is missing. It is false for a side feature, for one way of several,
  and wherever the skill says what to do without it.
- "quote" is a few words, copied from the skill, that show the need."""

_INSTRUCTIONS = """\
# instructions
An instruction is one thing that the skill tells the agent to do or to avoid, and that a transcript
can show. {scope}
- Cover each step, each question to ask, each wait for approval, each file to read, write or run,
  each part of a required format, each limit on length or number, each rule of tone or content, and
  each prohibition.
- An order of steps that the skill requires is an instruction of its own, or an agent that does
  every step in the wrong order would pass. Its criterion names the steps, and is broken only by
  doing a later one before an earlier one.
- One instruction holds one demand, so that a failure names what was lost. A demand that the skill
  repeats is listed once, where it is stated most plainly.
- Leave out background, reasons, examples, what goes on only in the agent's mind, and what the skill
  merely allows ("you can", "consider"). A preference ("prefer", "ideally", "try to") is an
  instruction, and is followed if the agent mostly keeps to it where it can.
- A side feature that takes a browser, an account or a person's hands gets at most three.
- Give at most {most}. If there are more, keep those that the skill's author would most want to
  hear were broken.

"id" is two to four words with hyphens.

"quote" is copied letter for letter from one place in one document: the sentence or clause that
makes the demand, in 4 to 30 words. Never shorten it with "...", join two places, or correct it. An
instruction whose quote is not found is thrown away. A report names the line on which the quote
starts, and says that the quote "is no longer followed". So where the skill states a demand twice,
take the sentence, and not the heading or the row of a table. Quote an item of a list alone, however
short it is, and never with the lines above it.

"when" says in which tasks it applies. Leave it out if it applies to every task that the skill is
for. State it by what the user asks, says or supplies, or by what the files and tool results hold.
Never state it by what the agent did, for an agent that stops early would then escape it.
  Good: "The user asks for a release, and approves the draft of its notes."
  Bad: "The agent tags the release."

"criterion" is one or two sentences that the transcript shows to be true or false.
- It stands alone. Spell out the format, the limit, the path or the order. Never write "as the skill
  says" or "the required format".
- It demands what its quote demands, and no more. Keep the skill's exceptions, and its slack:
  "about 20" is not "exactly 20". Where two passages disagree, accept either.
- It is about meaning, and not about words or marks. A question may have no question mark, and a
  sample message may be put in other words. Demand exact words only where the skill does.
- For a step, it says that the step is done, so that doing nothing fails. For an order or an
  approval, it says what must not happen before what. For a prohibition, doing nothing passes.
- If the step needs a tool or another skill that the agent may lack, trying it, or saying that it is
  the next step or is not available, is enough.

"assertions" are checked by a program, and a pass is final. Nearly every instruction has none. Add
one only if the quote itself fixes the very words, file or command, and finding them proves the
whole criterion. Never add one for punctuation, an order, a prohibition or a fact from a task.
  {{"type": "contains", "target": "exact words that the reply must hold"}}
  {{"type": "file_exists", "target": "path/that/must/be/written-*.md"}}
  {{"type": "calls_tool", "target": "Bash", "runs": "command that must be run"}}"""

_WHOLE = """\
Go through SKILL.md and then each document, from top to bottom: the rules in the documents
count as much. If a sentence below the description says to produce the skill's main result, start
with that instruction. Add that demand to no other. If the skill is too vague to have any
instruction, give empty lists."""

_CHANGED = """\
The skill was read before and has been edited, so you are shown only the passages that
are new or changed. List the instructions and needs in those passages, or give empty lists.
"earlier_instructions" were read from text that has changed or gone. If a passage now makes the same
demand in other words, or a stricter, looser or opposite one on the same point, give it that
instruction's id, with the new quote and a criterion for the new text. Leave out one that still
stands as it was. "other_ids" are the instructions of the unchanged text: do not repeat them."""

_TASKS = """\
# tasks
Write {count}. {aim}
- "prompt" is what a real user would type, in the skill's language. It plainly falls under the
  skill's description, since the agent must choose the skill by itself. It never names the skill,
  and never hints at its steps, formats or rules: an agent that ignores them must have nothing else
  to go by.
- Make a rule matter. Supply material that a careless agent would get wrong: more than fits the
  limit, a fact that is missing, a shortcut within reach. But the user never asks for a rule to be
  broken, since the user's word outranks the skill's.
- Keep each task to a few minutes of work. Invent all names, dates and figures.
- The agent starts in an empty folder, with no earlier conversation. It has no network, accounts or
  browser, and can install nothing. "files" maps a relative path to the text of a small file that is
  put in the folder. The prompt names a file that the agent could not be expected to look for.
{shell}
- Write the tasks as if the essential needs were met. Avoid the other needs if you can. If a task
  does rely on one, list it in the task's "needs", such as "program ffmpeg".
- "exercises" lists the ids of the instructions that apply to the task."""

_COVER = """\
Together they must make as many instructions apply as they can, the most important
ones in two tasks or more. Give each kind of request, format or branch that the skill has a task of
its own, the most typical first."""
_FOCUS = """\
Each must make one or more of "instructions_to_exercise" apply, and together as many as
they can. If no task can under the limits below, give an empty list."""
_UNLIKE = ' Make them unlike each other, and unlike "existing_tasks".'

_SHELL = """\
- It has a shell with bash, git and python3 with only its standard library, so tests use unittest.
  Use these for the user's project, unless the skill is about another language. It can write files
  and run the skill's scripts. "setup" lists shell commands that are run first, after the files are
  in place. If the skill commits or reads history, make a repository there: git init, git config
  user.name and user.email, and a first commit."""
_NO_SHELL = """\
- It can read files, but cannot write one or run anything, so the result must be in its reply. If
  the skill cannot work that way, list the need "shell", and write the tasks as if it had bash, git
  and python3. "setup" then lists shell commands that are run first."""

_TURNS = f"""\
"turns" lists the user's later messages, at most {MOST_TURNS}. Each is sent when the agent has
answered the one before, whatever it said, so you cannot know what a turn replies to. Leave it out
if the skill can finish from the prompt alone. If the skill asks questions or waits for approval,
use these three kinds of task:
- One that stops at the wait. The prompt lacks what must be asked, or tempts the agent to go
  straight on, and there are no turns.
- One that starts late. The prompt or a file says what is settled and approved already, without
  saying what comes next, so that the agent reaches the last steps in one or two answers.
- One that goes the whole way. The first turn gives every fact that the agent could ask for, and
  ends with "For anything else, go with what you recommend." Every later turn must make sense after
  any message, like this one: "If that is a question, go with what you recommend. If you are showing
  me something to approve, I approve it. If you are done, just say so." Give one for each wait in
  the skill, and two to spare.
A turn never answers one particular question alone, approves what has not been shown yet, waives a
step, or tells the agent which step is next."""
_NO_TURNS = """\
The user sends no second message. To reach the steps that follow a question or an approval, let the
prompt say what is settled and approved already."""

_MOCKS = """\
# mocks
Leave them out unless the skill uses a need of the kind service, mcp-server or web-api. Such a
service is not real in the test: it gives your answers, and a model plays it for any other call,
from the task and from your answers. So write what it must know for the task to exercise the
instructions, such as the item to be found or the text of a failure. Keep each answer short, in the
service's real format, and true to the task's files. An answer never hints at the skill's rules.
The top-level "mocks" serve every task: the tools of each server, and calls such as a test of the
login. A task's own "mocks" come before them. The first answer that matches is given. The form:
{"commands": {"PROGRAM": [{"args": "its arguments; * is any", "stdout": "...", "exit": 0}]},
 "mcp": {"SERVER": {"TOOL": {"description": "...",
   "input_schema": {"type": "object", "properties": {}},
   "answers": [{"input": {"only the arguments that must match": "..."}, "result": "..."}]}}},
 "http": [{"method": "GET", "url": "https://HOST/path*", "status": 200, "body": "..."}]}
- PROGRAM, SERVER and HOST are the names of the needs. A tool's name has no server in front of it.
- List at the top level every tool that the skill names, as the agent can call no other. In a task,
  a tool is just the list of its answers.
- Match narrowly: an answer that fits only some of the calls that it matches misleads the agent.
  Give no answer to a call whose result depends on what the agent sends, such as one that creates
  something."""

_GIVEN = """\
# given
"given_tasks" are the user's own tasks. Give one entry for each, in their order, that holds only its
checks."""

_NEAR_MISSES = """\
# near_misses
Write {count}: short requests that share words or a subject with the skill, and that its description
clearly does not cover. An agent that chooses the skill for one is counted as wrong, so leave out
any on which two careful readers could disagree. They need no files."""

_REPLY = """\
Reply with one JSON object and nothing else. Leave out an entry's keys that you do not need.
{{{keys}}}"""
_NEEDS_KEY = '"needs": [{"kind": "...", "name": "...", "essential": false, "quote": "..."}]'
_INSTRUCTIONS_KEY = (
    '"instructions": [{"id": "...", "quote": "...", "when": "...", "criterion": "..."}]'
)
_TASKS_KEY = (
    '"tasks": [{"exercises": ["..."], "prompt": "...", "files": {}, "setup": [], "turns": [], '
    '"needs": [], "mocks": {}}]'
)


class Abilities(NamedTuple):
    """What a trial can do."""

    shell: bool
    turns: bool = True
    mocks: bool = False


class Wanted(NamedTuple):
    """What one question asks for, beside the needs."""

    instructions: bool = False
    is_edit: bool = False
    tasks: int = 0
    near_misses: int = 0
    has_focus: bool = False
    has_existing: bool = False
    has_given: bool = False


def reply_form(wanted: Wanted, abilities: Abilities, own_checks: Sequence[str] = ()) -> str:
    """The part of a question that follows its materials. `own_checks` are added paragraphs."""
    parts, keys = [_NEEDS], [_NEEDS_KEY]
    if wanted.instructions:
        scope = _CHANGED if wanted.is_edit else _WHOLE
        parts.append(_INSTRUCTIONS.format(scope=scope, most=MOST_INSTRUCTIONS))
        keys.append(_INSTRUCTIONS_KEY)
    if wanted.tasks:
        aim = (_FOCUS if wanted.has_focus else _COVER) + _UNLIKE * wanted.has_existing
        shell = _SHELL if abilities.shell else _NO_SHELL
        parts.append(_TASKS.format(count=wanted.tasks, aim=aim, shell=shell))
        parts.append(_TURNS if abilities.turns else _NO_TURNS)
        keys.append(_TASKS_KEY if abilities.mocks else _TASKS_KEY.replace(', "mocks": {}', ""))
        if abilities.mocks:
            parts.append(_MOCKS)
            keys.insert(-1, '"mocks": {}')
    if wanted.has_given:
        parts.append(_GIVEN)
        keys.append('"given": [{"assertions": []}]')
    if wanted.tasks or wanted.has_given:
        parts += own_checks
    if wanted.near_misses:
        parts.append(_NEAR_MISSES.format(count=wanted.near_misses))
        keys.append('"near_misses": ["..."]')
    return "\n\n".join((*parts, _REPLY.format(keys=",\n ".join(keys))))
