"""Telling a secret from the code, prose or placeholder that can stand in the same place."""

import re

_PLACEHOLDER = re.compile(
    r"""\$[{(]|\$[A-Z_][A-Z_\d]*$|\$[A-Za-z_:.]+$|\$\d$|[{<\[(]|\#\{|%[(s]|%\w+%$|!(?:vault|Ref|Sub|secret)
    |[\W_xX]*$|.{0,30}(?:REDACTED|\*\*\*|\.\.\.|…|[xX]{5})|(?:~|\.{1,2})?/[a-z.][a-z_.-]*(?:/|$)
    |(?i:https?://|(?:your|seu|sua|insert|enter|replace)[\W_a-z]*$|change[_-]?(?:me|this|it)$)
    |[A-Z]+(?:_[A-Z]+)+$""",
    re.VERBOSE,
)
_NAME_IN_CODE = re.compile(
    r"""[A-Za-z_$][A-Za-z_]*\d?(?:(?:\??\.|::|->)[A-Za-z_]\w*)+!?$|[&*@:]?_*[a-z]+(?:_[a-z]+\d{0,3})+$
    |(?i:[a-z_.&*@-]{0,30}(?:password|passwd|pwd|token|key|hash|str|string|field|type|input|value)s?\d?[!?]?$)
    |(?:[iuf]|u?int|float|bytes|sha|base|utf-?|argon|[HRE]S)\d+(?:id)?$""",
    re.VERBOSE,
)
_SLUG_OR_VERSION = re.compile(r"[a-z\d]{1,12}(?:[-_:/.](?:[a-z]{1,12}|v?\d{1,4})){1,20}")
_PASSWORD_CHARACTERS = re.compile(r"[A-Za-z\d!#$%&*@^?+]+")
_ODD_IN_A_NAME = re.compile(r"[!#$%&*@^?].|!$|\d[a-z]+\d|(?:\d[A-Za-z]{1,3}){3}")
_WORD = re.compile(r"[^\W\d_]+(?:['-][^\W\d_]+)*[?!]?")
_ORDINARY = frozenset(
    """a again always an and any anything are argument as ask at auto await be because blank bool
    boolean both by bytes can cannot changed char check correct could default disabled do does
    empty enabled encrypted enter example expired fail failed false file flag for from function
    hashed here hidden if in incorrect instead int integer invalid is it its lambda length login
    manager masked may missing must my needed never new nil no none not null number object of off
    ok old on only option optional or parameter pass passed password placeholder please policy
    prompt protected pw read required reset same secret see self set should stdin stored strong
    test text that the then this to todo too true undefined unknown unset use used user username
    valid var varchar via was weak when which will with without write wrong yes you your""".split()  # noqa: SIM905
)


def is_placeholder(value: str) -> bool:
    """Whether the value is like `$DB_PASSWORD`, `<password>`, `****`, a path, or already masked."""
    return bool(_PLACEHOLDER.match(value)) or value.lower() in _ORDINARY


def is_name_in_code(value: str) -> bool:
    """Whether the value is like `self.password`, `user_input` or `SecretStr`."""
    return _NAME_IN_CODE.match(value) is not None


def is_word(value: str) -> bool:
    return _WORD.fullmatch(value) is not None


def is_distinctive(value: str) -> bool:
    """Whether the value is unlikely to appear by chance, and so can be masked everywhere."""
    if any(map(str.isdigit, value)) and any(map(str.isalpha, value)):
        return len(value) >= 8
    return len(value) >= 16


def looks_random(value: str) -> bool:
    """Whether the value could be a key or a token, rather than a word or a number."""
    if " " in value or not value.isascii() or is_name_in_code(value):
        return False
    return is_distinctive(value) and not _SLUG_OR_VERSION.fullmatch(value)


def looks_like_password(value: str) -> bool:
    """Whether the value is too odd to be a name, like `Tr0ub4dor` or `Winter24!`, and not `OAuth2`.

    It is for places where most words are no secret.
    """
    if len(value) < 8 or not _PASSWORD_CHARACTERS.fullmatch(value) or is_name_in_code(value):
        return False
    is_mixed = all(any(map(test, value)) for test in (str.islower, str.isupper, str.isdigit))
    return is_mixed and _ODD_IN_A_NAME.search(value) is not None
