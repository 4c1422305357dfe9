"""The models that a trial may call: its target, and those that its host uses by itself."""

import re
from collections.abc import Iterator, Mapping
from functools import cached_property

from attrs import field, frozen

from skillgauge.files.text import MIB
from skillgauge.kernel import Request, usual_tool_name
from skillgauge_adapters.hosts.driving.confinement.default_sandbox import settings_of
from skillgauge_adapters.models.catalogue import family_of

_DECORATION = re.compile(r"^models/|(-0|-latest|[-@]\d{8}|-\d{4}-\d\d-\d\d)?(\[\w+\])?$")
_NAMED = re.compile(r"""^model: *["']?([^\s"']+)|"model": *"([^"]+)""", re.MULTILINE)
_NAME = re.compile(r"[\w./:@\[\]-]+")
_NEVER = "(?!)"


@frozen(kw_only=True)
class ModelHabits:
    """The model names that a host sends by itself. The gateway serves these, and no others."""

    verbatim: str = _NEVER
    """A pattern of the targets that the host passes on unchanged. It may turn any other into a name
    of its own."""
    aliases: Mapping[str, str] = field(factory=dict)
    """For each of the host's aliases, a pattern of the models that it can mean."""
    helpers: str = _NEVER
    """A pattern of the models that the host uses for small tasks, such as a summary."""
    subagents: str = _NEVER
    """A pattern of the models that the main model can choose for a subagent."""
    obeys_skills: bool = False
    """Whether a skill, a subagent or a hook may name a model."""


class OwnModels:
    def __init__(
        self, habits: ModelHabits, target: str, settings: Mapping[str, str], request: Request
    ) -> None:
        """`settings` are the user's own for this host, some of which rename models."""
        self._habits = habits
        self._request = request
        self._family = family_of(target)
        renamings = (value for name, value in settings.items() if "model" in name.lower())
        self._names = {
            *map(plain_name, (target, target.partition("/")[2] or target)),
            *map(plain_name, settings_of(request).models),
            *(plain_name(name) for value in renamings for name in _NAME.findall(value)),
        }
        self._is_resolved = re.fullmatch(habits.verbatim, target) is not None

    def admit(self, model: str, *, has_tools: bool) -> bool:
        """Whether the host may call this model.

        Its first request, which comes before any tool call, shows what an alias means.
        """
        name = plain_name(model)
        if re.fullmatch(self._habits.helpers, name):
            self._is_resolved |= has_tools or self._is_among(name, self._names)
            return True
        if not self._is_resolved and family_of(name) in (self._family or family_of(name), None):
            self._names.add(name)
        if self._is_among(name, self._names):
            self._is_resolved = True
            return True
        return self._is_for_a_subagent(name) or self._is_among(name, self._named_by_skills)

    def _is_among(self, name: str, names: set[str]) -> bool:
        aliases = (pattern for alias, pattern in self._habits.aliases.items() if alias in names)
        return name in names or any(re.fullmatch(pattern, name) for pattern in aliases)

    def _is_for_a_subagent(self, name: str) -> bool:
        skill, rules = self._request.skill, self._request.allowed_tools
        is_granted = any(usual_tool_name(rule.partition("(")[0]) == "Agent" for rule in rules)
        has_some = is_granted or bool(skill and skill.plugin and skill.plugin.subagents)
        return has_some and re.fullmatch(self._habits.subagents, name) is not None

    @cached_property
    def _named_by_skills(self) -> set[str]:
        texts = self._skill_texts() if self._habits.obeys_skills else ()
        return {plain_name("".join(found)) for text in texts for found in _NAMED.findall(text)}

    def _skill_texts(self) -> Iterator[str]:
        """The skills' texts, read from the snapshots, since a trial can edit its own copies."""
        for skill in filter(None, (self._request.skill, *self._request.rivals)):
            for path in (skill.root or skill.folder).rglob("*"):
                is_read = path.suffix == ".md" or path.name in ("hooks.json", "plugin.json")
                if is_read and path.is_file():
                    with path.open(encoding="utf-8", errors="replace") as file:
                        text = file.read(MIB)
                    yield text.partition("\n---")[0] if path.suffix == ".md" else text


def plain_name(model: str) -> str:
    """A model's name without its release date or context size."""
    return _DECORATION.sub("", model.lower())
