"""A store in which release 6ac3d3a kept secrets, and its export.

`build` wrote `tests/reliability/leaky/` with that release's code. Never write it with a later one.
"""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from skillgauge import Gauge, ReplayOptions
from skillgauge.kernel import File, Message, Trace, TrialError
from skillgauge.settings import default_home
from support.judges import judging
from support.mined import adopted, haiku_skill
from support.scripted import Scripted
from support.skills import REPOSITORY, write_skill

FOLDER = REPOSITORY / "tests/reliability/leaky"

PASTED, CORRECTED, READ, IN_AN_ERROR = (
    "Past3dByUser",
    "C0rrectedLater",
    "Re4dFromAFile",
    "Err0rEchoed",
)
IN_DOTENV = "Unlabe11edInDotenv"
SECRETS = (PASTED, CORRECTED, READ, IN_AN_ERROR, IN_DOTENV)
TEST_DATA = "Suppl1edByCase"


def model(name, request):
    prompt = request.prompt
    if name == "down":
        raise TrialError(f"redis://:{IN_AN_ERROR}@cache is down")
    if name == "judge":
        output = judging(prompt, next((s for s in (PASTED, READ) if s in prompt), "Done"))
        return Trace(output=output, model=name, messages=(Message("user", prompt),))
    is_mined = "haiku" in prompt
    output = (
        f"Done. {prompt.split()[-1].removeprefix('-p')}"
        if is_mined
        else f"Done. {READ} {TEST_DATA} {IN_DOTENV}"
    )
    env = f"DB_PASS={READ}\n"
    return Trace(
        output=output,
        model=name,
        messages=(Message("user", prompt), Message("tool", env), Message("assistant", output)),
        files=(File("out.env", env.encode()),),
    )


def write_skills(skills):
    checks = [
        {"type": "contains", "target": READ[:6]},
        {"type": "contains", "target": TEST_DATA},
    ]
    prompt = f"Run mysql -p{TEST_DATA}"
    cases = [
        {"id": "passes", "prompt": prompt, "assertions": checks, "rubric": ["It is done."]},
        {"id": "fails", "prompt": "Go", "assertions": [checks[0] | {"type": "not_contains"}]},
    ]
    files = {".env": f"ACME={IN_DOTENV}\n"}
    return haiku_skill(skills), write_skill(skills, "deploy", cases=cases, files=files)


def results(scripted, skills):
    """By case, how many trials passed and failed."""
    reports = [scripted.run(skill, "old", judges="scripted:judge", yes=True) for skill in skills]
    return [sorted((c.passed, c.failed) for c in report.assets[0].cases) for report in reports]


def build(home):
    haiku, deploy = write_skills(home / ".claude/skills")
    adopted(home, f"Write a haiku about mysql -u root -p{PASTED}", f"I used {PASTED}.")
    adopted(home, f"Write a haiku on winter trains with psql --password {CORRECTED}")
    scripted = Scripted(model)
    scripted.gauge.mine_cases(haiku)
    scripted.gauge.review(decide=lambda card, left: "yes")
    scripted.gauge.shadow_run(haiku, model="scripted:old", options=ReplayOptions(yes=True))
    print(results(scripted, (haiku, deploy)))
    scripted.run(deploy, "down")
    FOLDER.mkdir()
    Gauge().export_store(FOLDER / "export.gz")
    with closing(sqlite3.connect(default_home() / "skillgauge.db")) as database:
        lines = ["PRAGMA journal_mode = WAL;", *database.iterdump(), "PRAGMA user_version = 2;\n"]
    Path(FOLDER, "store.sql").write_text("\n".join(lines), "utf-8")
    shutil.copytree(default_home() / "snapshots", FOLDER / "snapshots")
