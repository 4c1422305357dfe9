"""All that a user's program can depend on: names, signatures, flags, settings and JSON keys.

At a release, record it beside the earlier ones, and never edit those:

    PYTHONPATH=tests python -m support.surface > tests/released/COMMIT.json
"""

import importlib
import inspect
import json
import pkgutil
import types
import typing
from importlib.metadata import distribution

import attrs
import click

from skillgauge import Kernel, Report
from skillgauge.cli import cli
from skillgauge.kernel.hookspecs import Hooks
from skillgauge.settings import Settings

_FILES = ("answers", "canonical", "json", "masking", "quoting", "records", "text", "times", "yaml")
MODULES = (
    *("skillgauge", "skillgauge.testing", "skillgauge_adapters.driver"),
    *("skillgauge.kernel", "skillgauge.kernel.evidence", "skillgauge.kernel.executors"),
    *("skillgauge.study", "skillgauge.study.cells", "skillgauge.study.flags"),
    *("skillgauge.cli.flags", "skillgauge.stats.rates", "skillgauge.discovery.search"),
    *(f"skillgauge.files.{name}" for name in _FILES),
)
PACKAGES = ("skillgauge", "skillgauge_features", "skillgauge_adapters", "skillgauge_graders")
REQUIRED = "(required)"


def surface():
    return {
        "names": dict(_names()),
        "hooks": {name: _parameters(hook) for name, hook in _public(Hooks)},
        "commands": dict(_commands(cli, click.Context(cli), "skillgauge")),
        "json": _reports(),
        "settings": dict(_keys(Settings)),
        "plugins": {
            plugin.name: {kind: sorted(names) for kind, names in plugin.provides.items()}
            for plugin in Kernel().plugins
            if plugin.distribution == "skillgauge"
        },
        "extras": sorted(distribution("skillgauge").metadata.get_all("Provides-Extra")),
    }


def _names():
    for name in MODULES:
        module = importlib.import_module(name)
        own = (key for key, value in _public(module) if getattr(value, "__module__", "") == name)
        for key in getattr(module, "__all__", None) or own:
            yield f"{name}.{key}", _describe(getattr(module, key))


def _public(owner):
    return [(name, value) for name, value in inspect.getmembers(owner) if name[0] != "_"]


def _describe(value):
    if typing.get_origin(value) is typing.Literal:
        return {"choices": sorted(typing.get_args(value))}
    if not inspect.isclass(value):
        return _callable(value) if inspect.isfunction(value) else {}
    members = {
        name: _callable(member) if inspect.isfunction(member) else {}
        for name, member in _public(value)
    }
    if getattr(value, "_is_protocol", False):
        return {"protocol": members}
    bases = sorted(base.__name__ for base in value.__mro__ if issubclass(base, Exception))
    made = _parameters(value.__init__) if inspect.isfunction(value.__init__) else []
    return {"members": members, "parameters": made, "caught as": bases}


def _callable(function):
    return {"parameters": _parameters(function), "async": inspect.iscoroutinefunction(function)}


def _parameters(function):
    def default(value):
        if value is inspect.Parameter.empty:
            return REQUIRED
        is_plain = isinstance(value, str | int | float | tuple | types.NoneType)
        return repr(value) if is_plain and value is not attrs.NOTHING else "(optional)"

    parameters = inspect.signature(function).parameters.values()
    return [f"{each.name} {each.kind.name} {default(each.default)}" for each in parameters]


def _commands(command, context, name):
    flags = {}
    arguments = []
    for parameter in command.params:
        facts = {"choices": sorted(getattr(parameter.type, "choices", ()))}
        facts["required"] = parameter.required
        if isinstance(parameter, click.Option):
            facts["takes a value"] = not parameter.is_flag
            facts["repeats"] = ["yes"] if parameter.multiple else []
            flags |= dict.fromkeys([*parameter.opts, *parameter.secondary_opts], facts)
        else:
            arguments.append(f"{parameter.nargs} {REQUIRED if parameter.required else ''}".strip())
    yield name, {"flags": flags, "arguments": arguments}
    for child in command.list_commands(context) if isinstance(command, click.Group) else ():
        yield from _commands(command.get_command(context, child), context, f"{name} {child}")


def _reports():
    for package in map(importlib.import_module, PACKAGES):
        for found in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            if not found.name.endswith(("__main__", "local.engine")):
                importlib.import_module(found.name)
    reports = {}
    for report in _subclasses(Report):
        is_ours = report.__module__.startswith(PACKAGES) and ".testing." not in report.__module__
        if is_ours and hasattr(report, "command"):
            reports.setdefault(report.command, {}).update(_keys(report))
    return reports


def _subclasses(parent):
    for child in parent.__subclasses__():
        yield child
        yield from _subclasses(child)


def _keys(kind, path="", within=()):
    """Each key's path, with the JSON types and the fixed words that it can hold."""
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if attrs.has(kind) and kind not in within:
        for name, field in attrs.fields_dict(attrs.resolve_types(kind)).items():
            key = f"{path}.{name}".lstrip(".")
            yield key, sorted(set(_json_types(field.type)))
            yield from _keys(field.type, key, (*within, kind))
    elif origin is not typing.Literal:
        for argument in arguments:
            is_union = origin in (types.UnionType, typing.Union)
            yield from _keys(argument, path if is_union else f"{path}[]", within)


def _json_types(kind):
    origin = typing.get_origin(kind)
    if origin in (types.UnionType, typing.Union):
        return [name for each in typing.get_args(kind) for name in _json_types(each)]
    if origin is typing.Literal:
        return list(map(repr, typing.get_args(kind)))
    if origin is not None:
        return ["object" if hasattr(origin, "keys") else "list"]
    return ["object" if attrs.has(kind) else getattr(kind, "__name__", "Any")]


if __name__ == "__main__":
    # One line an entry, so that the file can be searched and its changes read.
    parts = []
    for section, entries in surface().items():
        text = json.dumps(entries)
        if isinstance(entries, dict):
            rows = (f"{json.dumps(key)}: {json.dumps(entries[key])}" for key in sorted(entries))
            text = "{\n" + ",\n".join(rows) + "\n}"
        parts.append(f'"{section}": {text}')
    print("{\n" + ",\n".join(parts) + "\n}")
