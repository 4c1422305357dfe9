"""Vally's graders, as our checks."""

import re
from collections.abc import Sequence
from importlib.resources import files
from typing import Any

from attrs import evolve

from skillgauge.files import globs, javascript_patterns
from skillgauge.files.javascript_values import stringify
from skillgauge.kernel import MAX_WEIGHT, TOOL_NAMES, TRIGGER, Scoring
from skillgauge.suites.copilot_tools import tool_spellings
from skillgauge_adapters.suites.builder import UNSUPPORTED, CaseBuilder
from skillgauge_adapters.suites.fields import Fields

_SEARCH = re.compile(
    r"(?P<place>output|transcript|file)(?P<not>-not)?-(?P<how>contains|matches|exists)"
)
_UNLIKE_PICOMATCH = re.compile(
    r"[()|\\]|^!|\[[!^:]|\{[^}]*\.\.|[^/{,]\*\*|\*\*[^/},]|^/|(^|/)\.\.(/|$)"
)
_THEIR_RECORDS = re.compile(rb"EVALUATE_(GRADER_INPUT|ASSETS|ARTIFACT_DIR)")
_OUTPUT_KEYS = ("stdout_contains", "stderr_contains", "stdout_matches", "stdout_not_matches")
_CALL_PATTERNS = ("name", "command", "path", "pattern", "result")
_COMMANDS = ("run-command", "program")
_MILLISECONDS = {"ms": 1, "s": 1000, "m": 60_000, "h": 3_600_000, "d": 86_400_000}
_USUAL_CRITERION = "The agent does what the task asks, correctly and completely."


class Graders:
    def __init__(self, builder: CaseBuilder, rubric: Sequence[str]) -> None:
        self._builder = builder
        self._rubric = rubric
        self._earlier_commands: list[dict[str, Any]] = []
        self._later_paths: list[str] = []
        self._has_threshold = False

    def add_all(self, graders: Sequence[Fields], scoring: Fields) -> None:
        by_type: dict[str, list[Scoring]] = {}
        in_order = []
        self._has_threshold = scoring.value("threshold") is not None
        for place, grader in enumerate(graders):
            later = (each for each in graders[place:] if _kind(each).startswith("file-"))
            self._later_paths = [str(each.section("config").value("path")) for each in later]
            if part := self.add(_kind(grader), grader.section("config"), grader):
                by_type.setdefault(_kind(grader), []).append(part)
                in_order.append(part)
        if not graders:
            self._builder.rubric += self._rubric
        if self._has_threshold and (weights := scoring.section("weights")).keys:
            in_order = [
                Scoring(
                    parts=tuple(parts), weight=weights.number(kind.replace("-", "_"), MAX_WEIGHT, 0)
                )
                for kind, parts in by_type.items()
            ]
        threshold = scoring.number("threshold", 1, 0) if self._has_threshold else None
        self._builder.scoring = Scoring(parts=tuple(in_order), threshold=threshold)

    def add(self, kind: str, config: Fields, grader: Fields | None = None) -> Scoring | None:
        try:
            return self._add(kind, config, _limits(grader) if grader else {})
        except (ValueError, TimeoutError) as error:
            return Scoring(self._builder.cannot_run(f"{kind} grader", str(error)))

    def _add(self, kind: str, config: Fields, limits: dict[str, Any]) -> Scoring | None:
        """Raises `ValueError` if it cannot be checked as Vally checks it."""
        is_judged = kind in ("prompt", "panel", "pairwise")
        if limits and (is_judged or re.match("file-|diff-|skill-|run-|program", kind)):
            raise ValueError(f"it sees the whole trial here, and not one `{min(limits)}`")
        if is_judged:
            return self._add_judge(kind, config)
        if kind == "skill-invocation":
            return self._add_skills(config)
        if kind in _COMMANDS:
            return Scoring(self._add_command(kind, config))
        if search := _SEARCH.fullmatch(kind):
            is_negated = config.flag("negate", bool(search["not"]))
            kind = f"{search['place']}{'-not' * is_negated}-{search['how']}"
            options = self._search_options(search["place"], search["how"], config)
        else:
            options = self._other_options(kind, config)
        return Scoring(self._builder.check("vally", kind, **options, **limits))

    def _search_options(self, place: str, how: str, config: Fields) -> dict[str, Any]:
        options: dict[str, Any] = {}
        if place == "file":
            options["file"] = glob = config.text("path")
            if _UNLIKE_PICOMATCH.search(glob):
                raise ValueError(f"the glob {glob!r} may mean something else to Vally")
            if globs.matching(
                glob.removeprefix("./"), [f.path for f in self._builder.check_files], "shell"
            ):
                raise ValueError("it would see the files of `grading_environment`")
        elif how == "exists":
            raise ValueError(UNSUPPORTED)
        if how == "exists":
            return options | {"anywhere": True}
        if how == "matches":
            return options | {"pattern": _pattern(config.spelling("pattern"))}
        if not (value := config.spelling("value") or config.spelling("substring")):
            raise ValueError("its `value` is missing or empty")
        minds_case = place != "file" and config.flag("case_sensitive", False)
        return options | {"value": value, "case_sensitive": minds_case or None}

    def _other_options(self, kind: str, config: Fields) -> dict[str, Any]:
        if kind == "tool-calls":
            return self._call_options(config)
        if kind in ("tool-call-count", "error-count"):
            if (most := config.whole("max")) is None:
                raise ValueError("its `max` is missing")
            return {"max": most, "tools": [*map(_pattern, config.texts("tools"))] or None}
        if kind == "diff-empty":
            if self._builder.setup or self._earlier_commands or self._builder.check_files:
                raise ValueError("what commands did to the workspace is not recorded")
            return {"deleted": True}
        if kind not in ("completed", "exit-success"):
            raise ValueError(UNSUPPORTED)
        return {}

    def _call_options(self, config: Fields) -> dict[str, Any]:
        if config.value("parallel"):
            raise ValueError("which calls were made at once is not recorded")
        options: dict[str, Any] = {}
        needs: set[str] = set()
        for key in ("required", "sequence", "disallowed"):
            options[key] = [*map(_call, config.entries(key, "name"))] or None
            for name in (entry["name"] for entry in options[key] or ()):
                pattern, flags = javascript_patterns.split_flags(name)
                tools = [
                    tool
                    for tool in TOOL_NAMES
                    if any(
                        javascript_patterns.search(pattern, n, flags) for n in tool_spellings(tool)
                    )
                ]
                if not tools and key == "disallowed":
                    raise ValueError(f"trials have no tool like {name}")
                if not tools:
                    self._builder.block(f"it requires a call to {name}, a tool that trials lack")
                needs.update(tools[:1] if key != "disallowed" else ())
        if not any(options.values()):
            raise ValueError("it names no tool")
        return options | {"needs": sorted(needs) or None}

    def _add_skills(self, config: Fields) -> Scoring:
        self._builder.expects += config.texts("required")
        self._builder.forbids += config.texts("disallowed")
        if len(set(self._builder.expects)) > 1:
            raise ValueError("it needs several skills, and only this one is measured")
        return Scoring(TRIGGER)

    def _add_judge(self, kind: str, config: Fields) -> Scoring | None:
        if kind == "panel" and config.items("criteria"):
            return self._add_panel(config)
        criteria = [*self._rubric, *config.texts("prompt")] or [_USUAL_CRITERION]
        is_binary = config.value("scoring") == "binary"
        if is_binary and self._has_threshold and len(criteria) > 1:
            # The suite's score takes 0 or 1 from this grader, and never a share.
            criteria = ["All of this holds: " + " ".join(criteria)]
        for each in criteria:
            (self._builder.pairwise if kind == "pairwise" else self._builder.criterion)(each)
        if kind == "pairwise":
            return None
        scoring = Scoring(parts=tuple(map(Scoring, criteria)))
        # Vally's judge gives one mark for all. Ours stands in with the share that is met.
        return (
            scoring if is_binary else evolve(scoring, threshold=config.number("threshold", 1, 0.5))
        )

    def _add_panel(self, config: Fields) -> Scoring:
        """Its `criteria` replace the rubric. The required ones must hold, whatever the mean is."""
        weighted, required = [], []
        usual_bar = config.number("threshold", 1, 0.5)
        for each in config.sections("criteria"):
            if not each.number("pass_threshold", 1, usual_bar) and each.flag("required", True):
                raise ValueError("a criterion with a threshold of 0 can never fail")
            text = ": ".join([each.text("name"), *each.texts("description")])
            self._builder.criterion(text)
            weighted.append(Scoring(text, weight=each.number("weight", MAX_WEIGHT, 1.0)))
            required += [Scoring(text, weight=0)] if each.flag("required", True) else []
        if not any(each.weight for each in weighted):
            weighted = [evolve(each, weight=1.0) for each in weighted]
        bar = config.number("overall_threshold", 1, usual_bar)
        return Scoring(parts=(Scoring(parts=tuple(weighted), threshold=bar), *required))

    def _add_command(self, kind: str, config: Fields) -> str:
        is_program = kind == "program"
        words = [config.text("program" if is_program else "command")]
        words += map(str, config.items("args"))
        has_args = config.value("args") is not None
        step = {
            "words": words,
            "shell": config.flag("shell", False) if is_program else not has_args,
            "folder": (config.name("sub_path") or ".").replace("\\", "/"),
            "env": config.section("env").rest(),
            "timeout": _milliseconds(config.name("timeout") or ("60s" if is_program else "30s")),
        }
        if re.search(r"^/|(^|/)\.\.(/|$)", str(step["folder"])):
            raise ValueError("its `sub_path` leads outside the workspace")
        given = (*self._builder.files.values(), *self._builder.check_files)
        sources = (" ".join(words).encode(), *(file.content for file in given))
        if found := next(filter(None, map(_THEIR_RECORDS.search, sources)), None):
            raise ValueError(f"it may read {found[0].decode()}, a record of Vally's")
        task = {key: config.texts(key) for key in _OUTPUT_KEYS} | {
            "is_program": is_program,
            "steps": [*self._earlier_commands, step],
            "exit_code": config.whole("expected_exit_code") or 0,
            "later_paths": self._later_paths,
            "agent_variables": [*self._builder.env],
        }
        for pattern in config.texts("stdout_matches") + config.texts("stdout_not_matches"):
            _pattern(pattern)
        self._earlier_commands.append(step)
        runner = files(__package__) / "run_grader.cjs"
        return self._builder.check_by_runner(" ".join(words), runner, stringify(task))


def _kind(grader: Fields) -> str:
    return grader.text("type").strip().lower()


def _milliseconds(duration: str) -> int:
    if not (found := re.fullmatch(r"(\d{1,6}\.?\d*)\s*(ms|s|m|h|d)", duration)):
        raise ValueError(f"its `timeout` {duration!r} is no duration, such as 30s")
    return round(float(found[1]) * _MILLISECONDS[found[2]])


def _limits(grader: Fields) -> dict[str, Any]:
    limits = {"turn": grader.whole("turn"), "scope": grader.value("scope")}
    if limits["scope"] not in (None, "parent", "subagent"):
        raise ValueError("subagents are not told apart")
    return {key: value for key, value in limits.items() if value is not None}


def _pattern(written: str | None) -> str:
    if not written:
        raise ValueError("a pattern is missing or empty")
    javascript_patterns.validate(*javascript_patterns.split_flags(written))
    return written


def _call(entry: str | Fields) -> dict[str, Any]:
    if isinstance(entry, str):
        return {"name": _pattern(entry)}
    keys = ["name", *(key for key in _CALL_PATTERNS if key in entry.keys)]
    call: dict[str, Any] = {key: _pattern(entry.spelling(key)) for key in keys}
    call |= {
        "args": {k: _pattern(str(v)) for k, v in entry.section("args").rest().items()},
        "min_count": entry.whole("min_count"),
        "final": entry.flag("final", False),
    }
    if unread := [key for key, value in entry.rest().items() if value is not False]:
        raise ValueError(f"`{min(unread)}` cannot be checked")
    return {key: value for key, value in call.items() if value}
