"""Loading plugins, so that one that is broken stops nothing else."""

from collections.abc import Collection, Iterable, Mapping
from functools import partial
from importlib.metadata import EntryPoint, entry_points
from types import MappingProxyType
from typing import Any, TypeVar

import pluggy
from attrs import field, frozen

from skillgauge.kernel import executors, hosts, protocols, sandboxes, suites
from skillgauge.kernel.errors import InputError
from skillgauge.kernel.hookspecs import PROJECT, Hooks
from skillgauge.kernel.trials import Ungraded

_T = TypeVar("_T")

_PROTOCOLS: Mapping[str, type] = {
    "host_adapters": hosts.HostAdapter,
    "manifest_readers": protocols.ManifestReader,
    "suite_readers": protocols.SuiteReader,
    "suite_finders": suites.SuiteFinder,
    "runners": protocols.Runner,
    "sandboxes": sandboxes.Sandbox,
    "executors": executors.Executor,
    "settings_tables": protocols.SettingsTable,
    "assertion_types": protocols.AssertionType,
    "graders": protocols.Grader,
    "report_sinks": protocols.ReportSink,
    "commands": protocols.Command,
}
_PROPERTIES = ("name", "filenames", "modes", "keys", "extensions", "moves_paths", "record")


@frozen(kw_only=True)
class PluginInfo:
    name: str
    distribution: str | None = None
    provides: Mapping[str, tuple[str, ...]] = field(factory=dict)
    error: str | None = None
    disabled: bool = False


@frozen
class _LostGraders:
    """Stands in for the graders of a hook that raised: without them, failures would pass."""

    name: str
    reason: str

    def applies(self, case: object) -> bool:
        return True

    async def grade(self, case: object, trace: object, context: object) -> list[Ungraded]:
        return [Ungraded(self.name, f"the plugin {self.name!r} is broken: {self.reason}")]


class Kernel:
    """A set of plugins and the objects that they provide. Kernels share nothing.

    `plugins` are modules or objects with `@hookimpl` functions. They are registered before the
    installed ones, so they win a name clash. `disable` names installed ones, which are then
    listed but never imported.
    """

    def __init__(
        self,
        plugins: Iterable[object] = (),
        *,
        load_entry_points: bool = True,
        disable: Collection[str] = (),
    ) -> None:
        self._manager = pluggy.PluginManager(PROJECT)
        self._manager.add_hookspecs(Hooks)
        self._provided: dict[str, dict[str, Any]] = {kind: {} for kind in _PROTOCOLS}
        self._plugins: list[PluginInfo] = []
        self._disabled = frozenset(disable)
        for plugin in plugins:
            self.register(plugin)
        if load_entry_points:
            # pluggy's own loader stops at the first broken plugin and hides name clashes.
            for entry_point, distribution in installed_plugins():
                self._load(entry_point, distribution, disabled=entry_point.name in disable)

    def register(self, plugin: object, name: str | None = None) -> PluginInfo:
        """Add a plugin. What goes wrong is recorded in the result's `error`, not raised."""
        if name is None:
            name = str(getattr(plugin, "__name__", type(plugin).__name__))
            if self._has_plugin(name):  # Such as a second object of one class.
                name += f"-{len(self._plugins) + 1}"
        return self._register(plugin, name, None)

    def built_in(self, plugin: str, kind: str) -> Mapping[str, Any]:
        """The objects of one kind that a built-in plugin gives, without registering it.

        There are none if this kernel disables the plugin.
        """
        if plugin in self._disabled:
            return {}
        ours = (each for each, by in installed_plugins() if (each.name, by) == (plugin, PROJECT))
        hooks = (getattr(each.load(), f"{PROJECT}_{kind}") for each in ours)
        return {item.name: item for hook in hooks for item in hook()}

    @property
    def plugins(self) -> tuple[PluginInfo, ...]:
        return tuple(self._plugins)

    @property
    def host_adapters(self) -> Mapping[str, hosts.HostAdapter]:
        return MappingProxyType(self._provided["host_adapters"])

    @property
    def manifest_readers(self) -> Mapping[str, protocols.ManifestReader]:
        return MappingProxyType(self._provided["manifest_readers"])

    @property
    def suite_readers(self) -> Mapping[str, protocols.SuiteReader]:
        return MappingProxyType(self._provided["suite_readers"])

    @property
    def suite_finders(self) -> Mapping[str, suites.SuiteFinder]:
        return MappingProxyType(self._provided["suite_finders"])

    @property
    def runners(self) -> Mapping[str, protocols.Runner]:
        return MappingProxyType(self._provided["runners"])

    @property
    def sandboxes(self) -> Mapping[str, sandboxes.Sandbox]:
        return MappingProxyType(self._provided["sandboxes"])

    @property
    def executors(self) -> Mapping[str, executors.Executor]:
        return MappingProxyType(self._provided["executors"])

    @property
    def settings_tables(self) -> Mapping[str, protocols.SettingsTable]:
        return MappingProxyType(self._provided["settings_tables"])

    @property
    def assertion_types(self) -> Mapping[str, protocols.AssertionType]:
        return MappingProxyType(self._provided["assertion_types"])

    @property
    def graders(self) -> Mapping[str, protocols.Grader]:
        return MappingProxyType(self._provided["graders"])

    @property
    def report_sinks(self) -> Mapping[str, protocols.ReportSink]:
        return MappingProxyType(self._provided["report_sinks"])

    @property
    def commands(self) -> Mapping[str, protocols.Command]:
        return MappingProxyType(self._provided["commands"])

    def _load(self, entry_point: EntryPoint, distribution: str | None, *, disabled: bool) -> None:
        if disabled:
            info = PluginInfo(name=entry_point.name, distribution=distribution, disabled=True)
            self._plugins.append(info)
            return
        try:
            plugin = entry_point.load()
        except (Exception, SystemExit) as error:
            self._record(entry_point.name, distribution, {}, [f"import failed: {explain(error)}"])
        else:
            self._register(plugin, entry_point.name, distribution)

    def _register(self, plugin: object, name: str, distribution: str | None) -> PluginInfo:
        if self._has_plugin(name):
            return self._record(name, distribution, {}, ["another plugin already has this name"])
        try:
            self._manager.register(plugin, name)
            self._manager.check_pending()
        except Exception as error:
            if self._manager.has_plugin(name):  # Its faulty hook would fail every later check.
                self._manager.unregister(name=name)
            return self._record(name, distribution, {}, [explain(error)])
        return self._record(name, distribution, *self._collect(plugin, name))

    def _has_plugin(self, name: str) -> bool:
        return any(info.name == name for info in self._plugins)

    def _collect(self, plugin: object, name: str) -> tuple[dict[str, tuple[str, ...]], list[str]]:
        provides: dict[str, tuple[str, ...]] = {}
        errors: list[str] = []
        for kind in _PROTOCOLS:
            hook = getattr(self._manager.hook, f"{PROJECT}_{kind}")
            # Each implementation alone, so that each object and each failure has a known owner.
            own = [each for each in reversed(hook.get_hookimpls()) if each.plugin is plugin]
            try:
                offered = [item for each in own for item in _offered(each)]
            except (Exception, SystemExit) as error:
                errors.append(f"{hook.name} failed: {explain(error)}")
                if kind == "graders":
                    self._provided[kind][f"{name} (broken)"] = _LostGraders(name, errors[-1])
                continue
            for item in offered:
                if refusal := self._refusal(kind, item, name):
                    errors.append(refusal)
                else:
                    self._provided[kind][item.name] = item
                    provides[kind] = (*provides.get(kind, ()), item.name)
        return provides, errors

    def _refusal(self, kind: str, item: Any, plugin: str) -> str | None:
        try:
            # A property that raises would otherwise stop commands that do not even use it.
            for attribute in _PROPERTIES:
                getattr(item, attribute, None)
        except (Exception, SystemExit) as error:
            return f"{PROJECT}_{kind} gave an object whose `{attribute}` failed: {explain(error)}"
        if misfit := _misfit(kind, item):
            return f"{PROJECT}_{kind} gave {item!r}, which is {misfit}"
        name = item.name
        if not isinstance(name, str):
            return f"{PROJECT}_{kind} gave an object whose name is {name!r}, not text"
        if kind == "commands" and len(name.split(" ")) > 2:
            return f"the command {name!r} has more than two words"
        if (taken := next(filter(partial(_clash, kind, name), self._provided[kind]), None)) is None:
            return None
        owners = (info.name for info in self._plugins if taken in info.provides.get(kind, ()))
        return f"name clash: plugin {next(owners, plugin)!r} already has {taken!r} among its {kind}"

    def _record(
        self,
        name: str,
        distribution: str | None,
        provides: Mapping[str, tuple[str, ...]],
        errors: list[str],
    ) -> PluginInfo:
        error = "; ".join(errors) or None
        info = PluginInfo(name=name, distribution=distribution, provides=provides, error=error)
        self._plugins.append(info)
        return info


def _offered(implementation: pluggy.HookImpl) -> Iterable[Any]:
    if implementation.wrapper or implementation.hookwrapper:
        raise TypeError("a hook only hands over objects, and cannot be a wrapper")
    items: Any = implementation.function()
    return () if items is None else list(items)


def _misfit(kind: str, item: object) -> str | None:
    protocol = _PROTOCOLS[kind]
    if isinstance(item, type):
        return f"no {protocol.__name__} instance, but a class"
    wanted = {"name", *(member for member in dir(protocol) if not member.startswith("_"))}
    if kind == "runners" and hasattr(item, "phases") and not hasattr(item, "open"):
        wanted = wanted - {"open"} | {"foresee", "conduct"}  # A pipeline is never opened.
    missing = [f"`{member}`" for member in sorted(wanted) if not hasattr(item, member)]
    return f"no {protocol.__name__}: it lacks {', '.join(missing)}" if missing else None


def _clash(kind: str, name: str, other: str) -> bool:
    """`cases` cannot be a command beside `cases list`."""
    groups = (name.partition(" ")[0], other.partition(" ")[0])
    return name == other or (kind == "commands" and (name == groups[1] or other == groups[0]))


def installed_plugins() -> list[tuple[EntryPoint, str | None]]:
    """Each plugin's entry point and the name of its distribution, in the order of loading."""
    found = entry_points(group=PROJECT)
    # Once for each distribution, since `name` parses all of its metadata every time.
    names = {each: each.name for each in {point.dist for point in found} if each}
    named = [(point, names[point.dist] if point.dist else None) for point in found]
    # Ours first, so that installing a package never silently replaces a built-in.
    return sorted(named, key=lambda each: (each[1] != PROJECT, each[1] or "", each[0].name))


def explain(error: BaseException) -> str:
    """An unexpected exception, in one line."""
    return f"{type(error).__name__}: {error}"


def pick(provided: Mapping[str, _T], name: str, what: str) -> _T:
    """Look up a name that the user typed."""
    if name not in provided:
        raise InputError(
            f"There is no {what} {name!r}. Choose from: {', '.join(sorted(provided)) or 'none'}. "
            "`skillgauge plugins` shows plugins that are disabled or failed to load."
        )
    return provided[name]
