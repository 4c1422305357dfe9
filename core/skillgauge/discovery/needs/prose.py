"""What a sentence says that an asset needs. Only a few plain wordings are understood."""

import re
from collections.abc import Iterator

from attrs import evolve

from skillgauge.discovery.needs.mcp_tools import MADE_UP, servers_in
from skillgauge.discovery.needs.python import INTERPRETER
from skillgauge.kernel import Need

OPTIONAL = re.compile(
    r"\b(?:optional(?:ly)?|recommended|if|unless|only (?:for|when|needed)|not (?:required|needed)"
    r"|no(?! (?:PATH|seu|sistema|ambiente))|none|without|e\.g|such as|fall(?:s|ing)? ?back"
    r"|alternative(?:ly)?|prefer\w*|opciona\w+|recomendad\w+|se|caso|não|sem)\b"
    r"|可选|如果|任意|オプション|場合|推奨|不要|ありません",
    re.IGNORECASE,
)
UNNAMED_KEY = "an API key"
LANGUAGES = {
    "en": "English|英语|英文|英語|inglês",
    "zh": "(?:Simplified |Traditional )?Chinese|(?:简体|繁體)?中文|中国語",
    "ja": "Japanese|日本語|日语",
    "ko": "Korean|한국어",
    "ru": "Russian",
    "pt": "(?:Brazilian )?Portuguese|português",
    "es": "Spanish|español",
    "fr": "French|français",
    "de": "German|Deutsch",
}
_ANY_LANGUAGE = "|".join(f"(?P<{code}>{names})" for code, names in LANGUAGES.items())
_ANSWER_IN = [
    re.compile(wording.replace("LANGUAGE", f"(?:{_ANY_LANGUAGE})"), re.IGNORECASE)
    for wording in (
        r"(?:^\W*|\balways |\bmust |\. )(?:respond|reply|answer|output) (?:only )?in LANGUAGE",
        r"\b(?:responda sempre|sempre responda) em LANGUAGE",
        "(?:始终|必须|一律|请)使?用LANGUAGE(?:回答|回复|输出)",
        "LANGUAGEで(?:回答|応答|出力)(?:して|する)",
    )
]
_SYSTEMS = {"macos": "darwin", "mac os": "darwin", "linux": "linux", "windows": "win32"}
_SYSTEM = re.compile(r"\b(?:macOS|Mac OS|Linux|Windows)\b")
_ONE_SYSTEM = re.compile(
    rf"(?:^\W*|\b[Tt]his (?:skill|plugin) (?:is )?)(?:(?:[Rr]equires|works only on|only works on) "
    rf"{_SYSTEM.pattern}|{_SYSTEM.pattern}[ -]only\W*$)"
)
_REQUIRES = r"\b(?:requires?|needs?)\b[^.]{0,40}?"
_CONTEXT = re.compile(r"\b(\d{1,4}) ?([km])\+?[ -](?:tokens?[ -](?:of )?)?context", re.IGNORECASE)
_VISION = re.compile(r"\b(?:vision|multimodal)(?:[ -]capable)? (?:model|capabilit)", re.IGNORECASE)
_STATES_ABILITY = re.compile(rf"(?:^\W*|\bthis skill ){_REQUIRES}", re.IGNORECASE)
_LOOKS = re.compile(r"\b(?:look at|view|inspect) the (?:\w+ )?(?:screenshot|image)s?\b", re.I)
_VARIABLE = re.compile(r"\b[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+\b(?!\.\w)")
_IS_VARIABLE = re.compile(r"\benv(?:ironment)?\b|环境变量|環境変数|_(?:KEY|TOKEN)\b", re.IGNORECASE)
_RUNTIME = re.compile(
    r"\b(Python|Node(?:\.js)?)\W{0,3}(?:>=|≥)? ?v?(\d+(?:\.\d+)?)", flags=re.IGNORECASE
)
WELL_KNOWN = (
    "git|gh|jq|yq|curl|wget|docker|kubectl|helm|terraform|uv|npm|npx|pnpm|bun|deno|node|python3"
    "|cargo|ffmpeg|pandoc|rg|tmux|sqlite3|psql|aws|az|gcloud|semgrep|codeql|osascript|dotnet|java"
    "|libreoffice|tesseract|qpdf|pdftotext|yt-dlp|ollama|pdflatex"
)
"""Well-known programs. In prose, nothing else tells a program from any other word."""
_PROGRAM = re.compile(
    r"(?:^\W*|\b[Rr]equires? |, |\b(?:and|or|e) |[と、和] ?)(?:(?:the|o) )?"
    rf"[`*]*((?i:{WELL_KNOWN}))(?![\w./-]\w)(?![\w-])"
    r"|[`*]([a-z][\w-]*)[`*]+ (?:CLI|command|binary|executable|コマンド"
    r"|(?:on|in|no) (?:your |the )?`?PATH)"
)
_NO_NAME = r"(?!(?:an?|the|any|requires?|and|or|your|valid|o|um|uma|servidor|this)\b)"
_CLI = re.compile(rf"\b{_NO_NAME}([a-z][\w-]*) CLI\b|\bCLI d[oa] `?([\w-]+)", re.I | re.A)
_MCP_SERVER = re.compile(
    rf"\bMCP d[oa] `?([\w-]+)|\b{_NO_NAME}([\w-]+)[\Wの]{{1,3}}MCP\b(?! d[oa] )", re.I | re.A
)
_PROGRAM_OF = {
    "github": "gh",
    "gitlab": "glab",
    "azure": "az",
    "cloud": "gcloud",
    "libreoffice": "soffice",
}
_KEY = re.compile(
    rf"(?:\b{_NO_NAME}([a-z]\w+)[ の]+)?(?:API ?(?:key|token|キー)|access token)"
    r"|chave d[ae] API(?: d[oa] (\w+))?",
    re.IGNORECASE | re.ASCII,
)
_LIBRARY = re.compile(
    r"([\w.-]+)[`*]* Python (?:library|package)|(?:pacote|biblioteca) Python `?([\w.-]+)"
)
_START = r"(?:^[\W\d]*|[.!] +|^\W*\w+:\W+)"
_STATEMENTS = [
    re.compile(wording, re.IGNORECASE)
    for wording in (
        rf"{_START}(?:this (?:skill|plugin) )?(?:requires|needs|assumes|depends on) (.*)",
        rf"{_START}(?:you(?: must have|(?:'ll| will)? need)|this skill (?:uses|relies on)) (.*)",
        rf"{_START}(?:make sure|ensure)(?: that)?(?: you have)? (.*) (?:installed|configured)",
        rf"{_START}([^.]{{1,60}}?) (?:must be (?:installed|set|configured)|(?:is|are) required)",
        rf"{_START}use (?:the|o|a) ([^.,]{{0,40}}?\b(?:CLI|MCP)\b(?: d[oa] \S+)?)",
        rf"{_START}(?:esta skill )?(?:requer|exige|assume|pressupõe|(?:precisa|depende) d.) (.*)",
        rf"{_START}(?:é necessári[oa]|é preciso)(?: ter)? (.*)",
        r"(?:^|。)(?:このスキル[はをにで]+|本スキル[はをにで]+)?、?([^。]{1,80}?)(?:が必要|が必須|を前提|専用)",
        r"(?:^|。)(?:本技能)?(?:需要|依赖|仅支持)(?:安装)?([^。]*)",
    )
]
_BESIDE_WIDE = re.compile(r"(?<=[!-~])(?=[\u3000-\u9fff])|(?<=[\u3000-\u9fff])(?=[!-~])")
_CALLS_TOOL = re.compile(rf"{_START}(?:call|use|run|invoke|chame)\b", re.IGNORECASE)


def needs_of_entry(text: str, line: int) -> Iterator[Need]:
    """One entry in a list of requirements. What follows a dash only says what it is for."""
    what = re.split(r" [—\u2013-] ", _BESIDE_WIDE.sub(" ", text))[0]
    needs = [*_programs(what), *_abilities(what)]
    variables = _VARIABLE.findall(what) if _IS_VARIABLE.search(_BESIDE_WIDE.sub(" ", text)) else []
    needs += [Need("variable", name) for name in variables] or _keys(what)
    needs += [Need("mcp-server", one or other) for one, other in _MCP_SERVER.findall(what)]
    needs += [Need("python-package", (a or b).rstrip(".")) for a, b in _LIBRARY.findall(what)]
    if re.match(rf"\W*(?:(?:Requires|Platform|OS)\W+)?(?:an? |o )?{_SYSTEM.pattern}(?!\W*:)", what):
        needs += _systems(what)
    # Which of several things an "or" joins is not worked out, so none of them is insisted on.
    has_choice = (
        re.search(r"\bo[ru]\b(?! (?:later|newer|higher|above|superior))|または", what) is not None
    )
    for need in needs:
        optional = bool(OPTIONAL.search(text)) or (has_choice and need.kind != "os")
        yield evolve(need, line=line, declared=True, optional=optional)


def needs_of_sentence(text: str, line: int) -> Iterator[Need]:
    """A line anywhere in the instructions."""
    optional = bool(OPTIONAL.search(text))
    needs = [
        Need("language", str(found.lastgroup))
        for wording in _ANSWER_IN
        if (found := wording.search(text))
    ]
    if _ONE_SYSTEM.search(text):
        needs += _systems(text)
    if _STATES_ABILITY.search(text):
        needs += _abilities(text)
    yield from (evolve(need, line=line, optional=optional) for need in needs)
    if _LOOKS.search(text):
        yield Need("images", "images", line=line, optional=True)
    for need in servers_in(text):
        is_called = _CALLS_TOOL.search(text) and not MADE_UP.search(need.name)
        yield evolve(need, line=line, optional=optional or not is_called)
    for need in needs_of_statement(text, line):
        yield evolve(need, optional=need.optional or optional)


def needs_of_statement(text: str, line: int) -> Iterator[Need]:
    """The needs in a sentence like "This skill requires …".

    It reads English, Portuguese, Japanese and Chinese.
    """
    for found in filter(None, (wording.search(text) for wording in _STATEMENTS)):
        what = re.split(r"\. |;", found[1])[0]
        what = re.sub(r"^(?:that )?(?:you(?: are|'re) )?(?:running )?on ", "", what)
        yield from needs_of_entry(what, line)


def _programs(text: str) -> Iterator[Need]:
    for name, version in _RUNTIME.findall(text):
        program = INTERPRETER if name.lower() == "python" else Need("program", "node")
        yield evolve(program, version=f">={version}")
    for known, other in (*_PROGRAM.findall(text), *_CLI.findall(text)):
        name = (known or other).lower()
        yield Need("program", _PROGRAM_OF.get(name, name))


def _keys(text: str) -> list[Need]:
    """The API keys that a text mentions. Where it names no variable, the usual one is assumed."""
    vendors = [(one or other).upper() for one, other in _KEY.findall(text)]
    return [
        Need("variable", f"{name}_API_KEY", alternatives=(f"{name}_TOKEN",))
        if name
        else Need("variable", UNNAMED_KEY)
        for name in vendors
    ]


def _systems(text: str) -> Iterator[Need]:
    first, *others = (_SYSTEMS[name.lower()] for name in _SYSTEM.findall(text))
    yield Need("os", first, alternatives=tuple(others))


def _abilities(text: str) -> Iterator[Need]:
    if size := _CONTEXT.search(text):
        yield Need("context", str(int(size[1]) * (1000 if size[2] in "kK" else 1_000_000)))
    if _VISION.search(text):
        yield Need("images", "images")
