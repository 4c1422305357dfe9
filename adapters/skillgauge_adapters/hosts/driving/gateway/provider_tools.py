"""The parts of a request that make the provider reach the network, where no sandbox can stop it."""

import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from skillgauge.kernel import usual_tool_name

_SEARCH, _FETCH = "WebSearch", "WebFetch"
_GRANTS = {
    r"(web|google|x)_?search.*|search_?parameters|enable_?search|enterprise_?web_?search": _SEARCH,
    r"web_?fetch.*|url_?context": _FETCH,
    r"mcp.*|plugins|code_?(execution|interpreter).*|container.*|file_?search.*|browser_?search"
    r"|google_?maps|retrieval|image_?generation.*|background|webhook.*": None,
}
"""The tool that a trial needs for each kind of tool or option. None: no trial gets it."""
_HOLDERS = re.compile(
    r"messages|contents?|parts|system(_?instruction)?|source|file(_?data)?|function_?response",
    re.IGNORECASE,
)
_LINK = re.compile(r"((image|file|video|audio)_?)?ur[il]|file_?data", re.IGNORECASE)
_ADDRESS = re.compile(r"\s*[a-z][a-z0-9+.-]*:[/\\]|\s*https?:", re.IGNORECASE)


def ungranted(body: Mapping[str, Any], rules: Collection[str]) -> str | None:
    """The first part of the request that the tool rules do not allow, and how to allow it."""
    # A rule for one domain does not count: the provider would not keep to it.
    granted = {usual_tool_name(rule) for rule in rules}
    for what, tool in _wanted(body):
        if tool not in granted:
            return f"{what}, which " + (
                f"needs --allow-tool {tool}" if tool else "no trial may use"
            )
    return None


def tools_of(body: Mapping[str, Any]) -> list[dict[str, Any]]:
    """The request's tools, including those grouped in another tool or added by an input item."""
    own = _tables(body.get("tools"))
    return [
        *own,
        *(tool for each in (*own, *_tables(body.get("input"))) for tool in tools_of(each)),
    ]


def _tables(value: object) -> list[dict[str, Any]]:
    return [each for each in (value if isinstance(value, list) else [value]) if type(each) is dict]


def _wanted(body: Mapping[str, Any]) -> Iterator[tuple[str, str | None]]:
    names = [name for name, value in body.items() if value or value == {}]
    for tool in tools_of(body):
        # Gemini names a tool by its key, and the others by its type.
        names += [str(tool["type"])] if "type" in tool else []
        names += tool
        if isinstance(place := tool.get("environment"), dict):
            names.append(str(place.get("type")))
    for name in names:
        for pattern, needed in _GRANTS.items():
            if re.fullmatch(pattern, name.rpartition(":")[2], re.IGNORECASE):
                yield f"`{name[:60]}`", needed
    if _has_link(body):
        yield "a file or an image by its URL", _FETCH


def _has_link(part: object) -> bool:
    """Whether this part of a request holds a link.

    Looks only where a provider does, and never inside a tool call's own input.
    """
    if isinstance(part, list):
        return any(map(_has_link, part))
    if not isinstance(part, dict):
        return False
    for key, value in part.items():
        is_link = _LINK.fullmatch(key) and part.get("type") != "web_search_result"
        if is_link and isinstance(value, str) and _ADDRESS.match(value):
            return True
        is_items = key in ("input", "output") and (isinstance(value, list) or "call_id" in part)
        if (is_link or is_items or _HOLDERS.fullmatch(key)) and _has_link(value):
            return True
    return False
