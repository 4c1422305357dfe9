"""Which of a case's needs a trial would go without, and the flag that would supply each."""

import re
import shutil
from collections.abc import Iterable, Sequence

from attrs import frozen

from skillgauge.kernel.cases import Case
from skillgauge.kernel.sandboxes import Isolation
from skillgauge.kernel.tools import usual_tool_name
from skillgauge.kernel.trials import ModelInfo
from skillgauge.suites import prose
from skillgauge.suites.needs import (
    SANDBOX_TOOLS,
    SHELL,
    WRITE,
    CaseNeed,
    Outline,
    lacks_deciding_check,
    needs_of_case,
    needs_of_criteria,
    needs_of_mocks,
    possible_needs,
)
from skillgauge.suites.stated_needs import (
    lacking_here,
    lacking_service,
    lacking_system,
    stated_needs,
)

_ADD_SANDBOX = "Add --sandbox"
_WRITERS = {tool.lower() for tool in (*SANDBOX_TOOLS, "NotebookEdit")}
_NEVER_GIVEN = {
    "choice": "Leave such cases out",
    "link": "Link to a file that is in the skills' folder or tracked by git, and is not private",
    "no browsing": "But WebFetch would reach the real one: leave out --allow-tool WebFetch",
    "outside server": "Trials cannot reach it: give the cases `mocks`",
    "private": "Keys and the files that git ignores stay private: give the cases a stand-in",
}
_FEATURES = {
    "turns": "cannot take a second turn",
    "sandbox": "cannot run in a sandbox",
    "workdir": "cannot move the workspace, with this login",
    "mocks": "cannot be given mocks",
    "hooks": "cannot run a plugin's hooks",
    "servers": "cannot start a plugin's MCP servers",
    "subagents": "cannot start a plugin's subagents",
    "commands": "cannot load a whole plugin",
}
_SHELL_WORDS = re.compile(
    "if|for|while|until|case|cd|set|export|source|exit|test|true|false|echo|printf|read|eval|exec"
    "|command|type|time|trap|local|declare|ulimit|umask|unset|shopt|pushd|wait|function"
)


@frozen(kw_only=True)
class Provision:
    """What the trials of one target are given."""

    runner: str = "this runner"
    info: ModelInfo
    isolation: Isolation | None = None
    is_local: bool = True
    allowed_tools: tuple[str, ...] = ()
    has_judge: bool = False
    has_user_model: bool = False
    always_loaded: bool = False

    def lack(self, need: CaseNeed) -> str | None:
        """How to meet the need, or None if it is met."""
        if need.kind in _NEVER_GIVEN:
            return _NEVER_GIVEN[need.kind]
        if need.kind in ("user", "service model"):
            who = "the user" if need.kind == "user" else "it"
            return None if self.has_user_model else f"Add --user-model TARGET to play {who}"
        if need.kind == "program":
            return self._lacking_program(need.name)
        if need.kind == "tool":
            return self._lacking_tool(need.name)
        if need.kind not in self.info.supports:
            return f"But {self.runner} {_FEATURES[need.kind]}: use another target"
        if need.kind in ("turns", "mocks", "subagents", "commands") or (
            need.kind == "hooks" and "hooks" in self.allowed_tools
        ):
            return None
        if self.isolation is None:
            return _ADD_SANDBOX
        if need.kind == "workdir" and not self.isolation.sandbox.moves_paths:
            return f"But the sandbox {self.isolation.sandbox.name} cannot move the workspace"
        return None

    def _lacking_tool(self, tool: str) -> str | None:
        if self.info.tools is None:
            return None  # The runner does not say, so only its traces can.
        granted = {rule.partition("(")[0].lower() for rule in self.allowed_tools}
        if self.isolation and "sandbox" in self.info.supports:
            granted |= _WRITERS
        if tool.lower() in granted.union(usual_tool_name(each).lower() for each in self.info.tools):
            return None
        if tool == WRITE and granted & _WRITERS:
            return None
        if tool.lower() not in _WRITERS:
            is_conditional = tool.lower() in ("askuserquestion", "agent", "task")
            return None if is_conditional else f"Use a host, with --allow-tool {tool}"
        if "sandbox" in self.info.supports:
            return _ADD_SANDBOX
        return f"But {self.runner} has no such tool: use another target, with --sandbox"

    def _lacking_program(self, program: str) -> str | None:
        if self.isolation is None or not self.is_local or _SHELL_WORDS.fullmatch(program):
            return None
        if shutil.which(program, path=self.isolation.environ["PATH"]):
            return None
        return f"But `{program}` is not on PATH: install it"


def gap_in(
    case: Case, outline: Outline, provisions: Sequence[Provision], *, choice_only: bool = False
) -> str | None:
    """Why this case must be skipped on every arm, with the way out."""
    for given in provisions:
        needs = list(needs_of_case(case, outline, choice_only=choice_only))
        is_checked = case.should_trigger and not choice_only
        if is_checked and (gap := _stated_gap(case, outline, given)):
            return gap
        if is_checked and given.has_judge:
            needs += needs_of_criteria(case)
        if any(rule.startswith(SHELL) for rule in given.allowed_tools):
            needs += needs_of_mocks(case)  # Even a trial of the choice could run the real one.
        if any(rule.startswith("WebFetch") for rule in given.allowed_tools):
            mocked = (each.name for each in case.mocks if each.kind == "http")
            needs += (CaseNeed("no browsing", f"it mocks {host}") for host in mocked)
        # A runner that has no tools at all has nothing to confine.
        if given.isolation and given.info.tools != ():
            needs.append(CaseNeed("sandbox", "--sandbox was given"))
        if gap := _first_gap(needs, given):
            return gap
        if is_checked and (gap := _ungradable(case, given)):
            return gap
    return None


def doubt_about(outline: Outline, provisions: Sequence[Provision]) -> str | None:
    """What the asset may need and lacks, with the way out."""
    gaps = (_first_gap(possible_needs(outline), given) for given in provisions)
    return next(filter(None, gaps), None)


def _first_gap(needs: Iterable[CaseNeed], given: Provision) -> str | None:
    for need in needs:
        if way_out := given.lack(need):
            return f"{need.because}. {way_out}"
    return None


def _stated_gap(case: Case, outline: Outline, given: Provision) -> str | None:
    brings_servers = bool(outline.plugin and outline.plugin.servers)
    for need in stated_needs(case):
        is_brought = brings_servers and need.kind == "mcp-server"
        if need.name.casefold() in outline.waived or is_brought or need.is_mocked(case):
            continue
        way_out = lacking_service(need, given.isolation) or lacking_system(need)
        if not way_out and need.takes_shell:
            way_out = given.lack(CaseNeed("tool", "", SHELL))
        if not way_out and given.isolation and given.is_local:
            way_out = lacking_here(need, case, given.isolation)
        if way_out:
            return f"it needs {need}. {way_out}"
    return None


def _ungradable(case: Case, given: Provision) -> str | None:
    only_loading = case.rubric and all(map(prose.is_about_loading, case.rubric))
    if only_loading and given.always_loaded and not case.assertions and given.has_judge:
        return "it only checks that the skill is chosen. Add --mode offered"
    return lacks_deciding_check(case, has_judge=given.has_judge)
