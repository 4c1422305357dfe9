"""What a sentence says that an asset needs. Only a few plain wordings are understood."""

import re
from collections.abc import Iterator

from attrs import evolve

from skillgauge.kernel import Need
from skillgauge_adapters.manifests.needs.python import INTERPRETER

OPTIONAL = re.compile(
    r"\b(?:optional(?:ly)?|recommended|if|unless|only (?:for|when|needed)|not (?:required|needed)"
    r"|no|none|without|e\.g|such as|fall(?:s|ing)? ?back|alternative(?:ly)?|prefer\w*"
    r"|opcional)\b"
    r"|可选|任意|オプション",
    re.IGNORECASE,
)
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
_MCP_TOOL = re.compile(r"\bmcp__([\w-]{1,80}?)__\w")
_MCP_SERVER = re.compile(r"\b(?!(?:an?|the|any|requires?|and|or)\b)([\w-]+)\W{1,3}MCP\b", re.I)
_VARIABLE = re.compile(r"\b[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+\b(?!\.\w)")
_IS_VARIABLE = re.compile(r"\benv(?:ironment)?\b|环境变量|環境変数|_(?:KEY|TOKEN)\b", re.IGNORECASE)
_RUNTIME = re.compile(
    r"\b(Python|Node(?:\.js)?)\W{0,3}(?:>=|≥)? ?v?(\d+(?:\.\d+)?)", flags=re.IGNORECASE
)
_WELL_KNOWN = (
    "git|gh|jq|yq|curl|wget|docker|kubectl|helm|terraform|uv|npm|npx|pnpm|bun|deno|node|python3"
    "|cargo|ffmpeg|pandoc|rg|tmux|sqlite3|psql|aws|gcloud|semgrep|codeql|osascript"
)
"""In prose, nothing else tells a program from any other word."""
_PROGRAM = re.compile(
    rf"(?:^\W*|\b[Rr]equires? |, |\b(?:and|or) )[`*]*((?i:{_WELL_KNOWN}))(?![\w./-]\w)(?![\w-])"
    r"|[`*]([a-z][\w-]*)[`*]+ (?:CLI|command|binary|executable|(?:on|in) (?:your |the )?`?PATH)"
)


def needs_of_entry(text: str, line: int) -> Iterator[Need]:
    """One entry in a list of requirements. What follows a dash only says what it is for."""
    what = re.split(r" [—\u2013-] ", text)[0]
    needs = [*_programs(what), *_abilities(what)]
    if _IS_VARIABLE.search(text):
        needs += [Need("variable", name) for name in _VARIABLE.findall(what)]
    needs += [Need("mcp-server", name) for name in _MCP_SERVER.findall(what)]
    if re.match(rf"\W*(?:(?:Requires|Platform|OS)\W+)?{_SYSTEM.pattern}(?!\W*:)", what):
        needs += _systems(what)
    # Which of several things an "or" joins is not worked out, so none of them is insisted on.
    has_choice = re.search(r"\bor\b(?! (?:later|newer|higher|above))", what) is not None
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
    yield from (evolve(need, line=line, optional=True) for need in servers_in(text))


def servers_in(text: str) -> list[Need]:
    return [Need("mcp-server", name) for name in _MCP_TOOL.findall(text)]


def _programs(text: str) -> Iterator[Need]:
    for name, version in _RUNTIME.findall(text):
        program = INTERPRETER if name.lower() == "python" else Need("program", "node")
        yield evolve(program, version=f">={version}")
    for known, other in _PROGRAM.findall(text):
        yield Need("program", known.lower() or other)


def _systems(text: str) -> Iterator[Need]:
    first, *others = (_SYSTEMS[name.lower()] for name in _SYSTEM.findall(text))
    yield Need("os", first, alternatives=tuple(others))


def _abilities(text: str) -> Iterator[Need]:
    if size := _CONTEXT.search(text):
        yield Need("context", str(int(size[1]) * (1000 if size[2] in "kK" else 1_000_000)))
    if _VISION.search(text):
        yield Need("images", "images")
