"""`slim` on a simulated skill, against leaving out each section in turn under the same rule.

A case passes 95% of the time with the section that it needs. Means are over seeds.
"""

import asyncio
import os
import sys
import tempfile
from pathlib import Path
from statistics import fmean

from attrs import evolve
from measuring import judge

sys.path.insert(0, str(Path(__file__).parents[1]))

from skillgauge import ReplayOptions
from skillgauge.repair.skill_text import definition_of
from skillgauge.repair.versions import version_of
from skillgauge.study import Pair, Rule, load_subjects
from support.slimmed import simulated

SEEDS = range(9000, 9100)


async def leave_each_out(world, skill):
    """With the audit's rule, which stops early, and with no proof of the final text."""
    async with world.gauge.session(ReplayOptions(yes=True, fresh=True)) as session:
        [subject] = load_subjects(session, [skill], None)
        arm, definition = (
            subject.arm(session.target("scripted:m"), "loaded"),
            definition_of(subject),
        )
        whole = session.lane(arm, subject.positives)

        async def each_in_turn():
            for section in filter(definition.has_text, definition.sections):
                less = version_of(session, subject, definition.without([section])).snapshot
                lane = session.lane(evolve(arm, snapshot=less), subject.positives)
                await Pair(session, whole, lane, Rule(names_every_case=False)).measure()

        await session.drive([each_in_turn()])
        return session.budget.calls


def one(seed, lacking):
    with tempfile.TemporaryDirectory() as folder:
        os.environ |= {"HOME": folder, "SKILLGAUGE_HOME": f"{folder}/store"}
        skill, world, matter = simulated(Path(folder), seed, lacking)
        report = world.slim(skill)
        sections = report.assets[0].sections
        free = [each for n, each in enumerate(sections) if f"rule{n}" not in matter]
        gone = [each for each in sections if each.verdict == "unneeded"]
        share = sum(each.tokens for each in gone if each in free) / sum(e.tokens for e in free)
        plain = asyncio.run(leave_each_out(world, skill))
        return share, any(each not in free for each in gone), report.calls, plain


if __name__ == "__main__":
    for lacking in (0.4, 0.1):  # The targets are for the second.
        runs = [one(seed, lacking) for seed in SEEDS]
        share, harm, calls, plain = map(fmean, zip(*runs, strict=True))
        print(f"Without it, {lacking:.0%} pass. {calls:.0f} calls, against {plain:.0f}.")
        met = [
            judge("Share of the removable tokens that stay", 1 - share, 0.2),
            judge("Share of runs that cut a needed section", harm, 0.05),
            judge("Calls", calls / plain, 0.5),
        ]
    sys.exit(0 if all(met) else 1)
