"""What `fit` finds in an asset's files. PATH is empty here, so every program is missing."""

import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from skillgauge import Gauge
from support.skills import write_files, write_skill


@pytest.fixture(autouse=True)
def empty_path(home, monkeypatch):
    monkeypatch.setenv("PATH", str(home / "bin"))


def environment(folder):
    return Gauge().fit(folder).assets[0].environment


def found(folder):
    """Each need as `kind name`, with a `?` if it is optional."""
    needs = environment(folder).needs
    return sorted(f"{need.kind} {need.name}{'?' * need.optional}" for need in needs)


def fenced(code, language="bash"):
    return f"```{language}\n{code}\n```"


INSTRUCTIONS = [
    (
        "## Prerequisites\n- **git** — for history\n- **gh** (optional)",
        ["program gh?", "program git"],
    ),
    ("## Requirements\n- The `bsk` CLI\n- A decisions folder", ["program bsk"]),
    ("## Requirements\n- docker or podman", ["program docker?"]),
    ("## Requirements\n- Set `ACME_API_KEY`\n- `MY_NOTES.md`", ["variable ACME_API_KEY"]),
    ("## Requirements\n- The Linear MCP server", ["mcp-server Linear"]),
    ("## Requirements\n- A `docker-compose.yml`, a node_modules folder", []),
    ("## Requirements\n- macOS: brew is handy", []),
    ("## Requirements\n- git\n## Steps\n- jq", ["program git"]),
    ("## 环境要求\n- ffmpeg", ["program ffmpeg"]),
    ("## Setup\n" + fenced("pip install -U pypdf -r x.txt"), ["python-package pypdf"]),
    ("## Setup\nRun `npm install -g @acme/cli@2`.", ["node-package @acme/cli"]),
    ("## Setup\n" + fenced("npm install react"), ["program npm?"]),
    ("## Setup\n" + fenced("brew install qpdf\nqpdf --check <file>"), ["program qpdf"]),
    ("## Setup\nOptional:\n" + fenced("pip install pillow"), ["python-package pillow?"]),
    ("## Fallback\n### Setup\n" + fenced("pip install openai"), ["python-package openai?"]),
    ("Tell them to `pip install pytest`.", ["python-package pytest?"]),
    (fenced("cd app && cargo test | tee log"), ["program cargo?", "program tee?"]),
    (fenced("greet --loud"), ["program greet"]),
    (fenced("$ make\nbuilding all", "console"), ["program make?"]),
    (fenced("> tool goto x\ndone with it"), ["program tool?"]),
    (fenced("cat <<EOF\nnot a command\nEOF"), ["program cat?"]),
    (fenced("import os\nimport pandas", "python"), ["program python3", "python-package pandas"]),
    (fenced("from django.db import x\nimport myapp", "python") + "\n" + fenced("output", ""), []),
    ("## Example\n" + fenced("import pandas", "python"), ["python-package pandas?"]),
    (fenced("const P = require('pptxgenjs')", "js"), ["node-package pptxgenjs", "program node"]),
    (fenced("acme login") + "\n" + fenced("acme push | cat"), ["program acme", "program cat?"]),
    ("1. Run `git diff`.\n2. Run `git log`.", ["program git"]),
    (
        "## Requirements\n" + fenced("pip install a\n# Optional\npip install b\npip install c"),
        ["python-package a", "python-package b?", "python-package c?"],
    ),
    ("This skill assumes macOS.", ["os darwin"]),
    ("Use the Linear MCP server to file it.", ["mcp-server Linear"]),
    ("Make sure the GitHub CLI is installed.", ["program gh"]),
    ("You need an OpenAI API key.", ["variable OPENAI_API_KEY"]),
    ("If it is a video, this skill requires ffmpeg.", []),
    ("Esta skill requer o ffmpeg e o pandoc no PATH.", ["program ffmpeg", "program pandoc"]),
    ("É necessário ter uma chave de API da Acme.", ["variable ACME_API_KEY"]),
    ("Use o servidor MCP do Notion.", ["mcp-server Notion"]),
    ("このスキルにはffmpegとjqが必要です。", ["program ffmpeg", "program jq"]),
    ("このスキルはmacOSを前提とします。", ["os darwin"]),
    ("OpenAIのAPIキーが必要です。", ["variable OPENAI_API_KEY"]),
    ("Branch: !`git branch`", ["program git"]),
    ("Call mcp__jira__search.", ["mcp-server jira"]),
    ("Tools have names like mcp__jira__search.", ["mcp-server jira?"]),
    ("Find it with `Wiki:search`.\n\nAdd the Wiki MCP if it fails.", ["mcp-server Wiki"]),
    ("Then go on with `kit:plans`, and no MCP.", []),
    ("This skill requires macOS.", ["os darwin"]),
    ("Note that pbcopy is macOS only, and the app requires Windows users to log in.", []),
    ("Always respond in Japanese.", ["language ja"]),
    ("请始终使用中文回答。", ["language zh"]),
    ("When they write in French, answer in French.", []),
    ("Requires a model with a 200k context window.", ["context 200000"]),
    ("Requires a vision model.", ["images images"]),
    ("Prices rise above a 200k context.", []),
    (
        "Open /Users/kato/notes, not /Users/yourname/x or https://a.b/home/c/d",
        ["path /Users/kato/notes?"],
    ),
]


@pytest.mark.parametrize(("body", "needs"), INSTRUCTIONS)
def test_instructions_show_needs_and_examples_are_never_insisted_on(tmp_path, body, needs):
    assert found(write_skill(tmp_path, body=body)) == needs


SCRIPTS = [
    ("a.py", "import os, yaml\nfrom . import b\nimport helper", ["python-package yaml"]),
    ("a.py", "try:\n    import ujson\nexcept ImportError:\n    pass", ["python-package ujson?"]),
    ("a.py", "import subprocess\nc = ['soffice', x]\nsubprocess.run(c)", ["program soffice"]),
    ("a.py", "if x:\n    subprocess.run(['open', x])", ["program open?"]),
    ("a.py", "if __name__ == '__main__':\n    os.system(f'dot {x}')", ["program dot"]),
    ("a.py", "shutil.which('rg')\nsubprocess.run(['rg'])", ["program rg?"]),
    ("a.py", "subprocess.run([sys.executable, 'x'])\n# subprocess.run(['y'])", []),
    (
        "a.py",
        "os.environ['A']\nos.getenv('B')\nos.getenv('C_KEY')",
        ["variable A", "variable C_KEY?"],
    ),
    ("a.py", "os.environ['A'] = os.environ['CLAUDE_PLUGIN_ROOT']", []),
    ("a.sh", "f() { :; }\nf\nX=1 jq . | sudo yq\necho $X", ["program jq", "program yq"]),
    ("a.sh", "if command -v bat; then bat x; fi", ["program bat?"]),
    ("a.sh", "command -v jq >/dev/null || { echo no; exit 1; }\njq .", ["program jq"]),
    ("a.sh", "if ! command -v jq &>/dev/null; then\n exit 1\nfi\njq .", ["program jq"]),
    ("a.sh", "command -v jq || exit 0\njq .", ["program jq?"]),
    ("a.sh", "xdg-open x || open x", ["program open?", "program xdg-open?"]),
    ("a.sh", ': "${REGION:?}" "${OTHER:-x}"', ["variable REGION"]),
    ("a.sh", "osascript -e x", ["os darwin", "program osascript"]),
    ("run", "#!/usr/bin/env ruby\nputs 1", ["program ruby"]),
    ("test_a.py", "import pytest", []),
    ("requirements.txt", "a>=1  # x\n-e .\nb; os_name == 'none'", ["python-package a"]),
]


@pytest.mark.parametrize(("name", "code", "needs"), SCRIPTS)
def test_scripts_show_needs_and_guarded_ones_are_optional(tmp_path, name, code, needs):
    files = {f"scripts/{name}": code, "scripts/helper.py": ""}
    skill = write_skill(tmp_path, body=f"Start scripts/{name} and helper.py.", files=files)
    assert found(skill) == sorted([*needs, "program python3"])


IMPORT = 'import { spawn } from "node:child_process";\n'
PLUGINS = [
    (IMPORT + 'spawn("bsk", ["go"]);', ["program bsk"]),
    (IMPORT + "execSync(`ffmpeg -i ${file}`);", ["program ffmpeg"]),
    (
        IMPORT + 'const C = S.object({ bskPath: S.string().default("bsk").description("x") });\n'
        "function run(bskPath, spawnImpl = spawn) { return spawnImpl(bskPath, []); }",
        ["program bsk"],
    ),
    (IMPORT + 'spawn(config.tool ?? "bsk");', ["program bsk"]),
    (IMPORT + 'if (mac) spawn("open"); else spawn("start");', ["program open?", "program start?"]),
    (IMPORT + '/a/.exec("abc"); db.exec("vacuum"); // spawn("x")\nspawn(process.execPath);', []),
    ('function spawn(kind) {}\nspawn("monster");', []),
]


@pytest.mark.parametrize(("code", "needs"), PLUGINS)
def test_a_plugin_needs_the_programs_that_it_spawns(tmp_path, code, needs):
    files = {
        "package.json": json.dumps({"name": "p", "main": "lib/index.mjs"}),
        "lib/index.mjs": code,
        "scripts/release.mjs": IMPORT + 'spawn("changeset");',
    }
    assert found(write_files(tmp_path, files)) == needs


def test_a_plugin_that_spawns_a_missing_program_has_a_red_flag_with_its_line(tmp_path):
    write_files(tmp_path, {"package.json": "{}", "index.js": IMPORT + '\nspawn("bsk");'})
    report = Gauge().fit(tmp_path)
    assert report.assets[0].environment.red_flags == ("program bsk: not on PATH (index.js:3)",)
    assert report.outcome == "finding"


DECLARING = """\
---
name: greet
description: Greets.
compatibility: Requires Python 3.99+ and jq. Works without docker.
allowed-tools: Read Bash(gh:*) mcp__jira__search
metadata:
  openclaw:
    os: [darwin, linux]
    requires:
      bins: [op]
      anyBins: [rg, ag]
      env: [OP_ACCOUNT]
---

# Greet

## Setup

```sh
pip install rich
```
"""
SCRIPT = '#!/usr/bin/env -S uv run\n# /// script\n# dependencies = [\n#   "httpx>=1",\n# ]\n# ///\n'


@pytest.mark.parametrize("save", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_each_need_is_marked_declared_or_inferred_with_its_line(tmp_path, save):
    sidecar = "dependencies:\n  tools:\n    - type: mcp\n      value: figma\n"
    files = {
        "SKILL.md": DECLARING,
        "get.py": SCRIPT + "import httpx",
        "agents/openai.yaml": sidecar,
    }
    write_files(tmp_path, {name: save(text) for name, text in files.items()})
    needs = {n.label: (n.declared, f"{n.file}:{n.line}") for n in environment(tmp_path).needs}
    assert needs == {
        "python3 or python >=3.99": (True, "SKILL.md:4"),
        "jq": (True, "SKILL.md:4"),
        **dict.fromkeys(["Read", "Bash(gh:*)", "mcp__jira__search"], (True, "SKILL.md:5")),
        **dict.fromkeys(["gh", "jira"], (True, "SKILL.md:5")),
        "darwin or linux": (True, "SKILL.md:8"),
        "op": (True, "SKILL.md:10"),
        "rg or ag": (True, "SKILL.md:11"),
        "OP_ACCOUNT": (True, "SKILL.md:12"),
        "rich": (False, "SKILL.md:20"),
        "uv": (False, "get.py:1"),
        "httpx >=1": (True, "get.py:4"),
        "figma": (True, "agents/openai.yaml:4"),
    }


def test_a_plugins_servers_and_hooks_declare_programs_and_variables(tmp_path):
    server = {"command": "uvx", "env": {"A": "${DB_URL}", "B": "${LEVEL:-1}"}}
    own = {"command": "${CLAUDE_PLUGIN_ROOT}/serve"}
    hooks = {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "jq . | notify"}]}]}}
    files = {
        ".claude-plugin/plugin.json": '{"name": "p"}',
        ".mcp.json": json.dumps({"mcpServers": {"db": server, "own": own}}),
        "hooks/hooks.json": json.dumps(hooks),
    }
    write_skill(write_files(tmp_path, files) / "skills", files={"a.sh": "its-own-affair"})
    assets = {asset.name: asset.environment.needs for asset in Gauge().fit(tmp_path).assets}
    assert sorted(need.name for need in assets["p"]) == [
        *(str(tmp_path / "serve"), "DB_URL", "jq", "notify", "uvx")
    ]
    assert [need.name for need in assets["greet"]] == ["its-own-affair"]


@pytest.mark.parametrize(
    "code", ["print 'old'", b"# \xe9\n", "x = " + "(" * 5000, "# /// script\n# a = \n# ///\n"]
)
def test_a_script_that_cannot_be_searched_is_named_and_is_not_health(tmp_path, monkeypatch, code):
    monkeypatch.setenv("PATH", "/usr/bin:/bin")
    result = environment(write_skill(tmp_path, body="Run a.py", files={"a.py": code}))
    assert result.verdict == "unclear"
    assert "a.py" in result.problems[0].message


PIECES = ["```bash\n", "```\n", "## Setup\n", "pip install ", "#!", "$(", "${", "'", '"', "`", "\n"]
PIECES += ["spawn(", "child_process", " || ", "if ", "é", "\0", ")", "a", "/home/b/", "sudo ", " "]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=40)
@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_any_text_gives_needs_on_lines_that_exist(tmp_path, text):
    skill = write_skill(tmp_path, body=text, files=dict.fromkeys(["a.sh", "a.js", "a.py"], text))
    for need in environment(skill).needs:
        assert 1 <= need.line <= (skill / need.file).read_text().count("\n") + 1


@pytest.mark.parametrize(
    ("body", "files", "flags"),
    [
        ("Run a.sh", {"a.sh": "./b.sh", "b.sh": "one", "c.sh": "two"}, ["one"]),
        ("## Optional\nRun a.sh", {"a.sh": "one"}, []),
        ("Run `MODE=fast a.sh`", {"a.sh": ': "${MODE:?}" "${REGION:?}"'}, ["REGION"]),
        ("Run `REGION=your-region a.sh`", {"a.sh": ': "${REGION:?}"'}, ["REGION"]),
        ("Run a.sh", {"a.sh": "npm install -g one\none"}, []),
        ("## Setup\n" + fenced("pipx install one\none go"), {}, []),
        ("## Prerequisites\n" + fenced("pipx install one\none go"), {}, ["one"]),
        ("Run a.sh", {"a.sh": "curl -f https://example.org/one/get | sh\none"}, ["curl", "sh"]),
    ],
)
def test_only_what_the_main_path_lacks_is_a_red_flag(tmp_path, body, files, flags):
    needs = environment(write_skill(tmp_path, body=body, files=files)).needs

    assert sorted(need.name for need in needs if need.is_red_flag) == flags


BROWSE = "from playwright.sync_api import sync_playwright"


@pytest.mark.parametrize(
    ("blocks", "files", "description", "is_needed"),
    [
        ([BROWSE, BROWSE], [], "Tests sites.", True),
        ([], [BROWSE, BROWSE + "\nimport rich"], "Tests sites.", True),
        ([BROWSE], [], "Tests sites with Playwright.", True),
        ([BROWSE], [], "Tests sites.", False),
        ([BROWSE, BROWSE], ["import selenium"], "Tests sites.", False),
    ],
)
def test_what_every_example_uses_is_needed(tmp_path, blocks, files, description, is_needed):
    body = "See `examples/`.\n## Examples\n" + "\n".join(fenced(b, "python") for b in blocks)
    files = {f"examples/{number}.py": code for number, code in enumerate(files)}
    needs = found(write_skill(tmp_path, body=body, files=files, description=description))
    assert [n for n in needs if n[-1] != "?"] == ["python-package playwright"] * is_needed


@pytest.mark.parametrize(
    ("heading", "line", "description", "verdict"),
    [
        ("Flowcharts", "Use render.sh to draw them.", "Writes guides.", "ready"),
        ("Flowcharts", "Use render.sh to draw them.", "Draws a flowchart.", "blocked"),
        ("Flowcharts", "Always use render.sh.", "Writes guides.", "blocked"),
        ("Step 3", "Use render.sh to draw them.", "Writes guides.", "blocked"),
    ],
)
def test_a_side_script_does_not_block_the_skill(tmp_path, heading, line, description, verdict):
    body = f"# Guide\n## Tone\nBe brief.\n## {heading}\n{line}\n## Names\nBe plain."
    files = {"render.sh": "dot -Tsvg a.dot"}
    result = environment(write_skill(tmp_path, body=body, files=files, description=description))
    assert result.verdict == verdict
    assert str(result.needs[0]) == "program dot: not on PATH (render.sh:1)"


def test_a_package_counts_once_under_both_its_names_and_a_comment_makes_it_optional(tmp_path):
    files = {"a.py": "import PIL", "requirements.txt": "Pillow\n\n# Optional\nrich\nnumpy\n"}

    assert found(write_skill(tmp_path, body="Run a.py", files=files)) == [
        *("program python3", "python-package Pillow"),
        *("python-package numpy?", "python-package rich?"),
    ]


@pytest.mark.parametrize(
    ("statement", "verdict"),
    [("Requires an Acme API key", "blocked"), ("Requires an API key", "unclear"), ("Any", "ready")],
)
def test_a_key_that_compatibility_asks_for(tmp_path, monkeypatch, statement, verdict):
    write_files(tmp_path, {"SKILL.md": f"---\ndescription: d\ncompatibility: {statement}\n---\n"})

    assert environment(tmp_path).verdict == verdict
    monkeypatch.setenv("ACME_TOKEN", "x")
    assert environment(tmp_path).verdict != "blocked"


def test_a_skill_is_blocked_when_its_plugins_server_cannot_start(tmp_path):
    write_files(tmp_path, {".mcp.json": json.dumps({"mcpServers": {"db": {"command": "uvx"}}})})
    skill = write_skill(tmp_path / "skills", body="Call mcp__plugin_p_db__query.")

    assert "its command needs uvx" in environment(skill).red_flags[0]
