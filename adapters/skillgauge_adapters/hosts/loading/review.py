"""What a host makes of the manifests that it found: what it drops, cuts or hides."""

from collections.abc import Collection, Iterable, Sequence

from attrs import evolve

from skillgauge.kernel import Location, Manifest, Problem, Treatment
from skillgauge_adapters.hosts.loading.rules import Rules

Assets = Sequence[tuple[Location, Manifest]]


def is_set(manifest: Manifest, flag: str) -> bool:
    return str(manifest.declared.get(flag)).lower() == "true"


def host_name(rules: Rules, location: Location, manifest: Manifest) -> str:
    if location.name:
        return location.name
    if location.plugin and rules.plugin_prefix:
        return f"{location.plugin}:{manifest.name}"
    return manifest.name


def treat(
    rules: Rules,
    location: Location,
    manifest: Manifest,
    *,
    switched_off: bool = False,
    more: Iterable[Problem] = (),
) -> Treatment:
    """How a host with these rules treats an asset. `more` are problems that only this host has."""
    problems = [problem for problem in manifest.problems if problem.code not in rules.forgives]
    problems += more
    if manifest.kind == "plugin":
        rejected = any(problem.severity == "error" for problem in problems)
    else:
        rejected = any(problem.code in rules.rejects for problem in problems)
        if not rejected and len(manifest.description) > rules.description_limit:
            reason = (
                f"{rules.host} cuts the description at {rules.description_limit:,} of its "
                f"{len(manifest.description):,} characters"
            )
            problems.append(Problem("description-too-long", reason))
    return Treatment(
        name=host_name(rules, location, manifest),
        loaded=location.enabled and not switched_off and not rejected,
        switched_off=switched_off,
        on_demand=manifest.manual and not rules.tells_manual,
        problems=tuple(
            Problem(problem.code, f"{rules.host} drops it: {problem}", "error")
            if problem.code in rules.rejects
            else problem
            for problem in problems
        ),
    )


def settle(
    rules: Rules, assets: Assets, treatments: Iterable[Treatment], shadows: Collection[str] | None
) -> list[Treatment]:
    """Drop the skills of rejected plugins, and mark each skill whose name an earlier one has.

    That one is dropped if the earlier one's source is among `shadows`, or always if that is None.
    """
    settled: list[Treatment] = []
    first: dict[str, Location] = {}
    rejected: set[tuple[str, str]] = set()
    for (location, manifest), treatment in zip(assets, treatments, strict=True):
        if manifest.kind == "plugin" and location.enabled and not treatment.loaded:
            rejected.add((location.source, treatment.name))
        elif (location.source, location.plugin) in rejected:
            lost = Problem("plugin-rejected", f"{rules.host} drops its plugin", "error")
            treatment = evolve(treatment, loaded=False, problems=(*treatment.problems, lost))
        contends = treatment.loaded and manifest.kind == "skill"
        rival = first.setdefault(treatment.name, location) if contends else location
        if rival is location:
            settled.append(treatment)
        elif shadows is None or (rival.source in shadows and rival.source != location.source):
            reason = f"{rules.host} loads {rival.folder} under this name instead"
            problems = (*treatment.problems, Problem("shadowed", reason))
            settled.append(evolve(treatment, loaded=False, problems=problems))
        else:
            reason = f"{rules.host} also lists {rival.folder} under this name"
            problems = (*treatment.problems, Problem("duplicate-name", reason))
            settled.append(evolve(treatment, problems=problems))
    return settled


def over_budget(rules: Rules, size: int, budget: int, effect: str) -> tuple[Problem, ...]:
    if size <= budget:
        return ()
    reason = (
        f"the skill listing takes about {size:,} characters, and {rules.host} allows {budget:,}: "
        f"{effect}. Switch off some skills, or shorten their descriptions"
    )
    return (Problem("listing-over-budget", reason),)
