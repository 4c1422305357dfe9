"""A skill's use: the episode that loaded it, and the later ones until the work moves on."""

from collections.abc import Iterable

from attrs import frozen

from skillgauge.kernel import Ending, Usage, Use
from skillgauge.store.summaries import Reaction, Summary


@frozen
class SkillUse:
    """None means not recorded."""

    asset: str
    version: str | None
    typed: bool
    turns: tuple[Summary, ...]

    @property
    def id(self) -> str:
        return self.turns[0].id

    @property
    def host(self) -> str:
        return self.turns[0].host

    @property
    def conversation(self) -> str:
        return self.turns[0].conversation

    @property
    def started_at(self) -> float:
        return self.turns[0].started_at

    @property
    def model(self) -> str | None:
        """The model, or None if more than one took part."""
        return _only(turn.model for turn in self.turns)

    @property
    def host_version(self) -> str | None:
        return _only(turn.host_version for turn in self.turns)

    @property
    def usage(self) -> Usage | None:
        known = [turn.usage for turn in self.turns if turn.usage]
        return sum(known, Usage()) if len(known) == len(self.turns) else None

    @property
    def tool_calls(self) -> int | None:
        return _total([turn.tool_calls for turn in self.turns])

    @property
    def tool_errors(self) -> int | None:
        return _total([turn.tool_errors for turn in self.turns])

    @property
    def ending(self) -> Ending:
        return self.turns[-1].ending

    @property
    def corrections(self) -> int:
        return sum(turn.reaction == "corrected" for turn in self.turns)

    @property
    def nudges(self) -> int:
        """How often the user had to say "go on"."""
        return sum(turn.relation == "nudge" for turn in self.turns[1:])

    @property
    def reaction(self) -> Reaction:
        if self.corrections:
            return "corrected"
        return "adopted" if any(turn.reaction == "adopted" for turn in self.turns) else "unknown"

    @property
    def has_steps(self) -> bool:
        return all(turn.has_steps for turn in self.turns)


def skill_uses(turns: Iterable[Summary]) -> list[SkillUse]:
    """The uses in these episodes, which come oldest first."""
    runs: list[tuple[Use, list[Summary]]] = []
    under_way: dict[tuple[str, str | None], dict[str, list[Summary]]] = {}
    for turn in turns:
        before = under_way.pop((turn.conversation, turn.previous), {})
        loaded = [use for use in turn.uses if not use.failed]
        # Typing a skill's name starts it afresh, whatever the words beside it.
        if turn.relation == "new" or any(use.typed for use in loaded):
            before = {}
        for run in before.values():
            run.append(turn)
        now: dict[str, list[Summary]] = {}
        for use in loaded:
            if use.asset in before:
                now[use.asset] = before[use.asset]
            elif use.asset not in now:
                now[use.asset] = [turn]
                runs.append((use, now[use.asset]))
        # Handing over to another skill may be a skill's last step, so that turn is still its own.
        if going_on := before if now.keys() <= before.keys() else now:
            under_way[turn.conversation, turn.id] = going_on
    return [SkillUse(use.asset, use.version, use.typed, tuple(run)) for use, run in runs]


def _only(values: Iterable[str | None]) -> str | None:
    known = set(values) - {None}
    return known.pop() if len(known) == 1 else None


def _total(counts: list[int | None]) -> int | None:
    return None if None in counts else sum(filter(None, counts))
