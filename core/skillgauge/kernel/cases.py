"""Records that describe what to ask and how to check the answer."""

import re
from collections.abc import Mapping
from typing import Any, Protocol, runtime_checkable

from attrs import field, frozen, resolve_types

from skillgauge.kernel.mocks import Service

ONLY_WHEN_SET = {"only_when_set": True}
"""Metadata for a field added after a release. Stored results are found by digests of records, so
the JSON of a record leaves such a field out while it has its default."""

MAX_TOKENS = 1_000_000
"""The largest `max_tokens` that a suite may give."""
MAX_WEIGHT = 1000
"""The largest `weight` that a suite may give."""
MAX_TURNS = 50
"""The largest `max_turns` that a suite may give."""
COMMAND = "command"
"""The assertion type that runs a shell command on the workspace."""
TRIED = "tried"
"""The key in `Case.extra` of a model-written case that `check` has tried and kept."""
DRAFTED_FOR = "version"
"""The key, under `TRIED`, of the fingerprint of the skill that the case was kept for."""
ANSWER_FILE = ".skillgauge/answer.txt"
"""A command that names this file finds the trial's output in it."""
LAST_MESSAGE_FILE = ".skillgauge/last-message.txt"
"""A command that names this file finds only the model's last message in it."""
_INSTRUCTION = "instruction:"
_LONGEST_LABEL = 120
_BULLET_OR_BOLD = re.compile(r"^[-*] |(?<!\S)\*\*(\w[^*]*)\*\*")


@frozen
class Assertion:
    """One deterministic check, as a suite wrote it."""

    type: str
    target: Any = ""
    """Text as it was typed (`1.10` stays "1.10"), or a JSON mapping or list."""
    weight: float = 1.0
    options: Mapping[str, Any] = field(factory=dict)
    """The assertion's other keys."""

    def __str__(self) -> str:
        target = ", ".join(map(str, self.target)) if isinstance(self.target, list) else self.target
        label = f"{self.type} {target}" if isinstance(target, str) else self.type
        options = ", ".join(f"{key}: {value}" for key, value in self.options.items())
        return f"{label} ({options})" if options else label


@frozen(kw_only=True)
class Instruction:
    """One thing that a skill tells the agent to do or avoid, and that a transcript can show."""

    id: str
    quote: str
    """Words of the skill, which give its file and line."""
    when: str = ""
    """When it applies. A judge says whether it did."""
    criterion: str = ""
    assertions: tuple[Assertion, ...] = ()
    by_model: bool = False
    """Whether a model wrote it. A judge must then confirm a failed assertion."""
    draft: bool = False
    is_reworded: bool = False
    """Whether it is graded by its earlier wording, until the user accepts the new one."""
    file: str | None = None
    line: int | None = None
    """With `file`, where the quote stands. None if it is gone: it then grades nothing."""
    origin: str = field(default="", eq=False)
    """Where it was written (`file:line`), for messages."""

    @property
    def check(self) -> str:
        """The dimension of its scores, which no rewording changes."""
        return _INSTRUCTION + self.id

    @property
    def requirement(self) -> str:
        """What a judge is asked to look for."""
        return self.criterion or self.quote

    @property
    def question(self) -> tuple[object, ...]:
        """All that decides its result. While this is the same, its results can be compared."""
        asked = self.criterion if self.assertions else self.requirement
        return self.when, asked, self.assertions

    @property
    def label(self) -> str:
        """Its place and its words, for reports."""
        words = _BULLET_OR_BOLD.sub(r"\1", " ".join(self.quote.split()))
        words = words if len(words) <= _LONGEST_LABEL else f"{words[: _LONGEST_LABEL - 1]}…"
        return f'{self.file}:{self.line} "{words}"' if self.file else f'"{words}"'


def instruction_id(check: str) -> str | None:
    """The id of the instruction that a check stands for, if it stands for one."""
    return check.removeprefix(_INSTRUCTION) if check.startswith(_INSTRUCTION) else None


@runtime_checkable
class DescribesKeys(Protocol):
    """An optional ability of an assertion type. Without it, `cases schema` allows it any keys."""

    @property
    def keys(self) -> Mapping[str, Mapping[str, Any]]:
        """The JSON Schema of `target` and of each option. Only `target` is required."""


@frozen
class File:
    """A file in a trial's workspace, at a relative POSIX path."""

    path: str
    content: bytes
    mode: int = field(default=0o644, metadata=ONLY_WHEN_SET)
    """The file's permissions. In `Trace.workspace`, a link or an empty folder also has the type
    bits of `st_mode`, and a link's content is its target."""


@frozen
class SimulatedUser:
    """A model that plays the user."""

    brief: str
    max_turns: int = 5
    """The most messages that it sends after the prompt."""


@frozen
class Pairwise:
    """A criterion on which a judge compares two results, blind and in both orders."""

    criterion: str
    against: str = ""
    """A recorded result, which no trial may be worse than. Without one, a study's two arms are
    compared with each other."""

    @property
    def check(self) -> str:
        return f"no worse than the recorded result: {self.criterion}"


@frozen
class Scoring:
    """How another tool makes a verdict of a case's checks: one check, or a set of `parts`.

    A set scores the weighted mean of its parts. It passes if that reaches its threshold, or
    without one, if every part passes.
    """

    check: str = ""
    """The text of an assertion or a criterion, an item of `Case.unrunnable`, or `trigger`."""
    parts: "tuple[Scoring, ...]" = ()
    threshold: float | None = None
    weight: float = 1.0


resolve_types(Scoring)


@frozen(kw_only=True)
class Case:
    """A prompt with its checks. A negative case tests only that the skill is not chosen."""

    id: str
    prompt: str
    should_trigger: bool = True
    assertions: tuple[Assertion, ...] = ()
    rubric: tuple[str, ...] = ()
    """Prose criteria, which need a judge."""
    pairwise: tuple[Pairwise, ...] = field(default=(), metadata=ONLY_WHEN_SET)
    reference: str | None = None
    """An answer known to be good, shown to a judge."""
    unrunnable: tuple[str, ...] = ()
    """The checks that its suite asks for and that nothing here can run, each with the reason.
    A positive case that has one never passes: it is ungraded, and reports name the check."""
    needs_every_check: bool = field(default=False, metadata=ONLY_WHEN_SET)
    """Whether it is also ungraded if its criteria have no judge, and is held to its checks even if
    it is negative. That is so in other tools' formats."""
    with_skill_only: tuple[str, ...] = ()
    """The criteria and assertions (as text) that mean nothing without the skill."""
    skill: str | None = None
    """The skill that it is for, which matters in a suite that a plugin's skills share."""
    standalone: bool = False
    """Whether the case tests the target itself, such as a pipeline, and so runs without a skill."""
    files: tuple[File, ...] = ()
    max_tokens: int | None = None
    setup: tuple[str, ...] = field(default=(), metadata=ONLY_WHEN_SET)
    """Shell commands that prepare the workspace. They run only in a sandbox."""
    env: Mapping[str, str] = field(factory=dict, metadata=ONLY_WHEN_SET)
    """Variables for the setup, the trial's commands and the `command` checks."""
    mocks: tuple[Service, ...] = field(default=(), metadata=ONLY_WHEN_SET)
    """The programs, MCP servers and web hosts that stand-ins answer for."""
    turns: tuple[str, ...] = field(default=(), metadata=ONLY_WHEN_SET)
    """The user's later messages, in order."""
    user: SimulatedUser | None = field(default=None, metadata=ONLY_WHEN_SET)
    """A simulated user who writes the later messages, in place of `turns`."""
    check_files: tuple[File, ...] = field(default=(), metadata=ONLY_WHEN_SET)
    """Added to the workspace after the trial, for its checks."""
    workdir: str | None = field(default=None, metadata=ONLY_WHEN_SET)
    """The absolute path at which the sandbox shows the workspace."""
    skill_folders: tuple[str, ...] = field(default=(), metadata=ONLY_WHEN_SET)
    """The paths in that workspace at which the task expects the skill's folder."""
    other_skills: tuple[str, ...] = field(default=(), metadata=ONLY_WHEN_SET)
    """The folders of the skills that its trials need, as POSIX paths from its suite's folder."""
    expects: tuple[str, ...] = field(default=(), metadata=ONLY_WHEN_SET)
    """The skills of which one must be chosen, as the case's file says. For any other skill, the
    case is negative."""
    forbids: tuple[str, ...] = field(default=(), metadata=ONLY_WHEN_SET)
    """The skills that must not be chosen, as the case's file says. For them, it is negative."""
    pass_mark: float | None = field(default=None, metadata=ONLY_WHEN_SET)
    """The weighted score at which the case passes. Without one, every check must pass."""
    scoring: Scoring | None = field(default=None, metadata=ONLY_WHEN_SET)
    """In place of `pass_mark`, for checks that are in sets, or score between 0 and 1."""
    weights: Mapping[str, float] = field(factory=dict, metadata=ONLY_WHEN_SET)
    """The weights of the case's criteria, and of `trigger`. The default weight is 1."""
    instructions: tuple[Instruction, ...] = field(default=(), metadata=ONLY_WHEN_SET)
    """The skill's instructions, which a study adds to each positive case. A grader that asks
    judges is given those on which they must rule, and scores each as its `check`."""
    ignores_choice: bool = field(default=False, metadata=ONLY_WHEN_SET)
    """Whether the instructions also grade a trial in which the skill was not chosen."""
    draft: bool = False
    blocker: str | None = None
    """Why the case cannot be replayed as it stands, such as a missing fixture."""
    extra: Mapping[str, Any] = field(factory=dict)
    """The case's other keys, for graders that define their own."""
    suite_extra: Mapping[str, Any] = field(factory=dict, metadata=ONLY_WHEN_SET)
    """Like `extra`, for the top level of the suite's file."""
    origin: str = field(default="", eq=False)
    """Where it was written (`file:line`), for messages."""
