"""Precision and recall of the needs that may block a skill, over all (skill, need) pairs.

Give it a folder that holds the skills below. Their needs are model-labelled: what the main path
cannot do without, apart from basic programs and the host's own tools.
"""

import os
import sys
import tempfile

from measuring import judge

from skillgauge import Gauge
from skillgauge.discovery.needs.commands import BASIC_PROGRAMS

NEEDS = {
    "aks-troubleshooting": {"kubectl"},
    "bun-integration": {"bun", "nx"},
    "changelog-composer": {"git"},
    "code-refiner": {"git", "python3"},
    "csharp-scripts": {"dotnet"},
    "debug-investigator": {"git"},
    "docx": {"docx", "python3"},
    "incremental-build": {"dotnet"},
    "mesh-analysis": {"python3"},
    "pr-review": {"git"},
}
NEED_NOTHING = (
    *("ab-testing", "adr-writer", "aks-cluster-setup", "analytics", "bloc", "dependency-audit"),
    *("doc-condenser", "env-validator", "generator", "humanize", "navigation", "regex-builder"),
    *("sql-optimizer", "surrogate-verifier"),
)

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ |= {"HOME": home, "SKILLGAUGE_HOME": home}
        assets = {os.path.basename(each.path): each for each in Gauge().fit(sys.argv[1]).assets}
    true = {(skill, need) for skill in NEEDS for need in NEEDS[skill]}
    found = {
        (skill, need.name)
        for skill in (*NEEDS, *NEED_NOTHING)
        for need in assets[skill].environment.needs
        if not (need.optional or need.kind == "tool" or BASIC_PROGRAMS.fullmatch(need.name))
    }
    print(f"{len(true & found)} right. False: {found - true}. Missed: {true - found}.")
    false, missed = len(found - true) / len(found), len(true - found) / len(true)
    sys.exit(0 if all([judge("False", false, 0.1), judge("Missed", missed, 0.1)]) else 1)
