"""A sweep's configuration file."""

from collections.abc import Mapping
from fractions import Fraction
from pathlib import Path
from typing import Any

from attrs import evolve, field, frozen, validators

from skillgauge import ReplayOptions
from skillgauge.files.records import checked
from skillgauge.files.text import with_templates
from skillgauge.files.yaml import YamlMap
from skillgauge.kernel import InputError, Kernel, RunsPhases, Target, pick
from skillgauge.study.config_files import ReadTarget, read_mapping

_AUTO = "auto"
MAX_SEEDS = 1000
_OF_PHASE = "_model"


@frozen(kw_only=True)
class Config:
    name: str
    target: Target
    options: Mapping[str, Any] = field(factory=dict)


@frozen(kw_only=True)
class SweepFile:
    path: Path
    configs: tuple[Config, ...]
    """The baseline, then the candidates."""
    concurrency: int
    seeds: int | None
    """The number of seeds. None lets the audit's rule decide for a skill, and is 1 otherwise."""
    threshold: Fraction

    def beneath(self, flags: ReplayOptions) -> ReplayOptions:
        """The file's settings, where no flag says otherwise."""
        jobs, repeats = flags.jobs or self.concurrency, flags.repeats or self.seeds
        return evolve(flags, jobs=jobs, repeats=repeats)


@frozen(kw_only=True)
class _WrittenSweep:
    baseline: Any
    candidates: tuple[Any, ...] = field(validator=validators.min_len(1))
    concurrency: int = field(default=1, validator=validators.ge(1))
    seeds: Any = _AUTO
    threshold: float = field(default=0.05, validator=[validators.ge(0), validators.le(1)])


def read_sweep_file(kernel: Kernel, read_target: ReadTarget, path: Path) -> SweepFile:
    document = read_mapping(path, "a `baseline` and a list of `candidates`")
    written = checked(document, _WrittenSweep, path, "sweep")
    is_number = type(written.seeds) is int and 1 <= written.seeds <= MAX_SEEDS
    if not (is_number or written.seeds == _AUTO):
        raise InputError(f"{path}: `seeds` must be a number from 1 to {MAX_SEEDS:,}, or {_AUTO}.")
    configs: dict[str, Config] = {}
    for entry in (written.baseline, *filter(None, written.candidates)):
        if not isinstance(entry, YamlMap):
            raise InputError(f"{path}: {entry!r} must be a mapping with a `name` and a `model`.")
        try:
            config = _config(kernel, read_target, entry, path.parent)
            if configs.setdefault(config.name, config) is not config:
                raise InputError(f"the name {config.name!r} is taken; rename one.")
        except InputError as error:
            raise InputError(f"{path}:{entry.line}: {error}") from None
    if len(configs) < 2:
        raise InputError(f"{path}: `candidates` is empty.")
    return SweepFile(
        path=path,
        configs=tuple(configs.values()),
        concurrency=written.concurrency,
        seeds=None if written.seeds == _AUTO else written.seeds,
        # From its decimal digits: the float nearest to 0.05 is not a twentieth.
        threshold=Fraction(str(written.threshold)),
    )


def _config(kernel: Kernel, read_target: ReadTarget, entry: YamlMap, folder: Path) -> Config:
    name = _text(entry, "name")
    models = {
        key.removesuffix(_OF_PHASE): read_target(_text(entry, key))
        for key in entry
        if key.endswith(_OF_PHASE)
    }
    own = ("name", *(("runner",) if models else ("model",)))
    options = {k: v for k, v in entry.items() if k not in own and not k.endswith(_OF_PHASE)}
    if models:
        target = _pipeline(kernel, models, _text(entry, "runner") if "runner" in entry else None)
    else:
        target = read_target(_text(entry, "model"))
    if options and not isinstance(kernel.runners[target.runner], RunsPhases):
        # As it was typed: to YAML, `off` is false.
        parameters = "".join(f",{key}={_text(entry, key)}" for key in options)
        return Config(name=name, target=read_target(_text(entry, "model") + parameters))
    return Config(name=name, target=target, options=with_templates(options, folder))


def _pipeline(kernel: Kernel, models: Mapping[str, Target], named: str | None) -> Target:
    """The first runner that has just these phases, unless the configuration names one."""
    runners = {named: pick(kernel.runners, named, "runner")} if named else kernel.runners
    known = {name: each.phases for name, each in runners.items() if isinstance(each, RunsPhases)}
    for name, phases in known.items():
        if set(phases) == models.keys():
            return Target(name, ",".join(f"{phase}={models[phase]}" for phase in phases))
    needs = (f"{name} needs {', '.join(p + _OF_PHASE for p in ps)}" for name, ps in known.items())
    way_out = "; ".join(needs) or "give it one `model`"
    raise InputError(f"the phases {', '.join(models)} fit no pipeline: {way_out}.")


def _text(entry: YamlMap, key: str) -> str:
    if entry.get(key) is None or not (text := entry.spelling.get(key, "").strip()):
        raise InputError(f"`{key}` is missing, or is not text.")
    return text
