"""Where the secrets in a text are.

A rule has a cue, such as `password:`, and reads a value of bounded length after it. RE2 finds the
cues, and one pass says which rules have any, so the time is linear and clean text is read once.
"""

import functools
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import re2  # type: ignore[import-untyped]

from skillgauge.files.secret_values import (
    is_name_in_code,
    is_placeholder,
    is_word,
    looks_like_password,
    looks_random,
)


class Span(NamedTuple):
    """A secret's place, in bytes."""

    start: int
    end: int
    is_token: bool = False
    """Whether the secret's shape alone identifies it. A token's prefix, such as `ghp_`, is not part
    of the span."""
    prefix: int = 0
    """The length of a token's prefix."""


class _Candidate(NamedTuple):
    value: str
    cue: str
    is_quoted: bool
    before: str
    after: str


class _Rule(NamedTuple):
    cue: str
    value: str
    accepts: Callable[[_Candidate], bool] | None
    """A further test of a match. None for a token, which needs none."""


_PASSWORD_IN_PROSE = (
    "pass(?:word|wd|phrase|code|wort|ord)|senha|contrase[ñn]a|mot de passe|kennwort"
    "|wachtwoord|has[łl]o|heslo|jelszó|lösenord|adgangskode|salasana|parola|şifre|kata sandi"
    "|mật khẩu|пароль|密码|密碼|口令|密钥|パスワード|비밀번호|كلمة المرور|पासवर्ड"
)
_PASSWORD = f"{_PASSWORD_IN_PROSE}|pass|pwd?|psk|mdp"
_KEY = "secret|token|key|credentials?|auth|sig|signature|session_?id|令牌|токен|トークン"
_SUFFIX = r"(?:[_-]?(?:\d|prod|production|dev|staging|live|test|base|new|old|value|data|b64))?"
_IS = r"""(?:\\?["'`\]*]){0,3}[ \t]{0,24}(?::=|=>|[:=]|：)"""  # noqa: RUF001
_TYPED = r"(?: ?(?:str|string|String|&str) ?=)?"
_GAP = r"(?:\*\*)?[ \t]{0,24}"
# A bare value ends at a space, a quote, Chinese or Japanese text, or the next field of its line.
_BARE = (
    r"""(?P<bare>(?:(?![&;,][\w ]{1,24}=|\\[nrt"]|</|\xe3[\x80-\x83]|\xef\xbc|[\xe4-\xed])"""
    r"""[^\s"'`]){1,1000})"""
)
_VALUE = (
    r"""(?:\\"(?P<escaped>[^"\\\n]{1,1000})\\"|b?"(?P<double>(?:[^"\\\n]|\\.){1,1000})\""""
    rf"""|b?'(?P<single>[^'\n]{{1,1000}})'|`(?P<ticked>[^`\n]{{1,1000}})`|{_BARE})"""
)
_OPTIONS = r"(?:[^\n|;&]{0,300}?[ \t]|[^\n]{0,200}\\\n[^\n|;&]{0,200}?[ \t])"
_NAMES_A_PASSWORD = re.compile(rf"(?i)(?:{_PASSWORD})")
_SURELY_SECRET = re.compile(
    r"(?i)secret|(?:api|access|private|auth|account|encryption|signing|master|licen[cs]e|app"
    r"|subscription|client)[ _-]?(?:key|token)"
)


def _is_given(found: _Candidate) -> bool:
    """Whether a password is given in a place that holds nothing else, such as after `mysql -p`."""
    return not is_placeholder(found.value) and not found.value.startswith("-")


def _is_argument(found: _Candidate) -> bool:
    is_metavar = found.value.isalpha() and found.value.isupper() and len(found.value) <= 10
    is_of_another_program = re.fullmatch(r"rint0?|ath|erm|rune|\d+:\d+|27017|\w{1,2}", found.value)
    return _is_given(found) and not is_metavar and not is_of_another_program


def _is_random(found: _Candidate) -> bool:
    return _is_given(found) and looks_random(found.value) and not _is_code(found)


def _is_code(found: _Candidate) -> bool:
    if found.is_quoted:
        return False
    is_call = re.match(r"[\w.:$&*!?>-]*[(\[<]", found.value) and not re.match(
        r"\w*\d\w*\W*[(\[<]\w+$", found.value
    )
    return bool(is_call or is_name_in_code(found.value) or found.value[0] in "=:>")


def _is_password(found: _Candidate) -> bool:
    """What follows `password:` or `password =`."""
    value, cue = found.value, found.cue
    is_short_name = re.match(r"(?i)(?:pass|pwd?|mdp|psk)(?![a-z])", cue)
    if is_short_name and found.before[-1:].islower() and cue[0].islower():
        return False  # bypass, compass
    is_alone = found.before[-1:] not in ("_", ";") and not (cue.endswith("=") and cue[0] == "P")
    if is_short_name and is_alone:  # A test passes, and a program passes an argument.
        return _is_named(found) and not value.lower().startswith("test")
    if not found.is_quoted and re.match(r" (?:\d|char|digit|hash|encod)", found.after):
        return False  # minimum 8 characters
    if len(value) < 4 or not _is_given(found) or _is_code(found):
        return False
    is_variable = cue.isupper() and cue.endswith("=")
    if found.is_quoted:
        is_label = _NAMES_A_PASSWORD.search(value) and not any(map(str.isdigit, value))
        is_sentence = " " in value and (value[0].isupper() or value.count(" ") > 5)
        return not (is_sentence or (is_label and (" " in value or is_name_in_code(value))))
    if not is_word(value) or is_variable or len(value) >= 14:
        return True
    if "=" in cue:
        return not re.match(r"[,)]|;\s*(?:\n|$)| (?:if|or|and|[+?|%])", found.after)
    return not re.match(r" (?!and |user|for |on |then )[^\W\d]", found.after)


def _is_key(found: _Candidate) -> bool:
    """What follows `token:` or `api_key =`. Programs use these words for much else."""
    name = found.before[-16:] + found.cue
    is_sure = _SURELY_SECRET.search(re.split(r"[^\w -]", found.before[-16:])[-1] + found.cue)
    is_variable = re.search(r"[A-Z\d]_(?:KEY|TOKEN|SECRET)\w*=$|\b(?:TOKEN|SECRET)=$", name)
    if re.search(r"(?i)(?:public|pub|cache|primary|foreign|sort|idempotency)[ _-]?key", name):
        return False
    if is_sure or (is_variable and "KEY" not in found.cue):
        if (found.is_quoted and not is_name_in_code(found.value)) or is_variable:
            return _is_password(found) and (len(found.value) >= 8 or bool(is_variable))
    elif found.cue[:3].lower() in ("key", "sig") and not is_variable:
        is_parameter = found.before[-1:] in ("?", "&", "-")
        return _is_random(found) and (is_parameter or bool(re.fullmatch(r"\w{24,}", found.value)))
    return _is_random(found)


def _is_told(found: _Candidate) -> bool:
    """What follows `the password is`, where a word is most often just the sentence going on."""
    if re.match(r"(?i)pass\b", found.cue):
        return _is_named(found)
    if found.is_quoted:
        return _is_password(found)
    value = found.value
    is_odd = len(value) >= 6 and not is_word(value) and not re.match(r"\d+[-+]|[A-Z]+-\d+$", value)
    is_mine = re.search(r"(?i)\b(?:my|our|wi-?fi|root|admin) $", found.before) and re.match(
        r"[.,]?(?:\n|$)", found.after
    )
    is_last_word = bool(is_mine) and len(value) >= 6 and not value.endswith(("ed", "ing"))
    is_likely = is_odd or is_last_word or (value.isalpha() and value.isascii() and len(value) >= 18)
    return is_likely and _is_given(found) and not _is_code(found)


def _is_named(found: _Candidate) -> bool:
    """What follows `password` and a space."""
    value = found.value
    is_mixed = any(map(str.isdigit, value)) and any(map(str.isalpha, value))
    is_long = len(value) >= 18 and value.isalpha() and value.isascii()
    is_odd = (is_mixed or is_long) and len(value) >= 7 and " " not in value
    return is_odd and _is_given(found) and not _is_code(found)


def _is_odd(found: _Candidate) -> bool:
    """What stands near a password's label, or where only some programs take one."""
    return looks_like_password(found.value) and _is_given(found)


def _is_beside_user(found: _Candidate) -> bool:
    """What follows `-u NAME -p`, which may also be a port, a path or a level."""
    return _is_odd(found) or (found.value.isalnum() and _is_named(found))


def _is_paired(found: _Candidate) -> bool:
    """The second text in `("DB_PASSWORD", "...")`, or in `name="password" value="..."`."""
    is_setting = "value" in found.cue or "define(" in found.before
    return _is_password(found) if is_setting and "pass" in found.cue.lower() else _is_random(found)


def _is_session(found: _Candidate) -> bool:
    return "=" in found.value and not is_placeholder(found.value.partition("=")[2])


def _token(prefix: str, rest: str) -> _Rule:
    return _Rule(rf"\b(?:{prefix})", rf"(?P<token>{rest})", None)


def _option(programs: str, flag: str) -> _Rule:
    return _Rule(rf"\b(?:{programs})[ \t]", rf"{_OPTIONS}??(?:{flag}){_VALUE}", _is_argument)


_RULES = (
    _token("gh[pousr]_|hf_|npm_|gsk_|xai-|sk-|[sr]k_(?:live|test)_", "[A-Za-z0-9]{20,}"),
    _token("whsec_|shp(?:at|ss|ca)_|do[opr]_v1_|lin_api_|ntn_|sbp_|pplx-|r8_", "[A-Za-z0-9]{24,}"),
    _token("sk-(?:ant|proj|svcacct|admin|or)-|github_pat_|glpat-|pypi-AgE|AIza", r"[\w-]{12,}"),
    _token(r"GOCSPX-|ya29\.|hvs\.|dckr_pat_|sq0csp-|tskey-|AGE-SECRET-KEY-", r"[\w-]{20,}"),
    _token("AKIA|ASIA", r"[A-Z0-9]{16}\b"),
    _token("xox[abprs]-|xapp-", r"\d[\w-]{10,}"),
    _token(r"bot\d{8,10}:", r"[\w-]{30,}"),
    _token(r"SG\.", r"[\w-]{16,40}\.[\w-]{16,}"),
    _token(r"hooks\.slack\.com/services/|discord(?:app)?\.com/api/webhooks/", r"[\w/-]{24,}"),
    _token(r"eyJ[\w-]{8,}\.[\w-]{8,}\.", r"[\w-]+"),
    _Rule(
        r"-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY[A-Z ]{0,10}-----",
        r"(?:\s{1,4}(?:Proc-Type|DEK-Info|Version|Comment):[^\n]{0,80}){0,3}"
        r"(?:\s|\\[nr]){0,80}(?P<token>[\w+/=](?=[\w\s+/=\\]{39})"
        r"(?:(?:\s|\\[nr]){0,80}[\w+/=]+(?=[\r\n\\\"'-]|\Z| [\w+/=]{16}| -----))+)",
        None,
    ),
    _Rule(rf"(?i)(?:{_PASSWORD}){_SUFFIX}{_IS}{_TYPED}", _GAP + _VALUE, _is_password),
    _Rule(rf"(?i)(?:{_KEY}){_SUFFIX}{_IS}{_TYPED}", _GAP + _VALUE, _is_key),
    _Rule(r"(?i)(?:password|passwd|senha):\r?\n", rf"[ \t]{{0,24}}{_VALUE}(?=\r?\n|\Z)", _is_named),
    _Rule(
        rf"(?i)(?:{_PASSWORD})(?: (?:for|of|to|do|da|de) [\w@. -]{{1,30}})?"
        "(?: (?:is|was|é|es|est|ist|lautet|è|to|-):? |是|为|は|는 )",
        _GAP + _VALUE,
        _is_told,
    ),
    _Rule(r"(?i)password(?: (?:for|of) [\w@. -]{1,30}:| \(\w{1,20}\):|'s| \|) ", _GAP + _VALUE,
          _is_named),
    _Rule(r"(?i)\b(?:login|log in|creds|credentials)(?: for [\w.-]{1,30})?"
          r"(?: with| as| are| is|:)? [\w@.-]{1,40} ?/ ?",
          _VALUE, _is_named),
    _Rule(r"\b(?:ENV|setx?) \w{0,40}(?:PASSWORD|SECRET|TOKEN) |ConvertTo-SecureString (?:-String )?"
          r"| /user:\S{1,60} ", _VALUE, _is_argument),
    _Rule(r"(?m)^AUTH |\bopenssl enc [\w -]{0,60}-k ", _VALUE, _is_named),
    _Rule(r"\b(?:root|admin|user|app):", r"(?P<single>\S{1,100})@tcp\(", _is_given),
    _Rule(r"(?i)(?:token|secret|(?:api|access)[ _]?key)(?: is:?)? |令牌是", _VALUE, _is_random),
    _Rule(r"(?i)\b(?:password|passwd|senha|pw)[ \t]|пароль |密码", _GAP + _VALUE, _is_named),
    _Rule(r"(?i)--?(?:[a-z]{1,12}-)?(?:pass(?:word|wd|phrase)|storepass|keypass)[ \t]|--pass ",
          _VALUE, lambda found: found.before[-1:] in " \t\n" and _is_argument(found)),
    _Rule(r"\blogin[ \t]+\S+\s+password[ \t]|\b(?:requirepass|masterauth) ",
          _VALUE + r"(?=[ \t]{0,8}(?:\r?\n|\\n|\Z|machine|account))", _is_given),
    _Rule(r"(?i)\b(?:identified (?:with \w+ )?by|password) '", r"(?P<single>[^'\n]{1,200})'",
          lambda found: _is_given(found) and " " not in found.value),
    _Rule(r"(?i)<\w{0,20}(?:password|secret|token|api_?key)>", r"(?P<single>[^<\s]{4,500})</",
          _is_given),
    _Rule(r"""(?i)(?:password|secret|token|api[_-]?key)["']?(?:,|\s+value[=:]) ?["']""",
          r"""(?P<single>[^"'\s]{4,500})["']""", _is_paired),
    _Rule(r"(?:PASSWORD|SECRET|TOKEN|API_KEY)\r?\n +value: ", _VALUE, _is_given),
    _Rule(r"""(?:\bauth=\(|BasicAuth\(|\.login\(|[cC]redentials?\()["']""",
          r"""[^"'\n]{1,100}["'], ?["'](?P<single>[^"'\n]{4,200})["']""", _is_given),
    _Rule(r"://[^\s/:@]*:", r"""(?!\d{1,5}[/?#])(?P<single>[^\s"'<>]{1,300}?)@"""
          r"""(?=[\w.:\[\]-]{1,200}(?![\w.:\[\]-]|[^\s/"']{0,100}@))""", _is_given),
    _Rule(r"(?i)authorization\\?[\"']?\]? ?[:=,] ?\\?[\"']?(?:basic|bearer|token|bot|api-?key) ",
          _BARE, lambda found: len(found.value) >= 8 and _is_given(found)
          and not _is_code(found) and (not is_word(found.value) or not found.value.islower())),
    _Rule(r"(?i)\bbearer |authorization\\?[\"']?: ?\\?[\"']?(?:[a-z-]{2,12} )?", _BARE, _is_random),
    _Rule(r"""(?i)\bcookie\\?["']?: ?\\?["']?|(?:--cookie|curl -b) ["']?""",
          r"""(?P<single>[\w.-]{1,80}=[^\s;"'\\]{1,4000}"""
          r"""(?:; ?[\w.-]{1,80}=[^\s;"'\\]{0,4000}){0,50})""",
          _is_session),
    _option(r"mysql\w{0,8}|mariadb(?:-\w{1,8})?|7z[ar]?|unrar", "-p"),
    _option(r"sshpass|mongo\w{0,8}|(?:docker|podman|az|oc|cf|registry) login", "-p ?"),
    _Rule(r"https?://", r"(?P<single>[\w-]{20,200})(?::x-oauth-basic)?@", _is_random),
    _Rule(r"""(?i)[a-z]password ["']|set password for \S{1,80} ?= ?'""",
          r"""(?P<single>[^"'\s]{4,200})["']""", _is_given),
    _Rule(r"getConnection\(|mysqli(?:_connect)?\(|new PDO\(",
          r"""[^,\n]{1,200}, ?[^,\n]{1,60}, ?["'](?P<single>[^"'\n]{4,200})["']""", _is_given),
    _Rule(r"\b(?:rabbitmqctl (?:add_user|change_password) \S+|vault login|la clave es) ", _VALUE,
          _is_named),
    _option(r"w?x?freerdp3?", "/p:"),
    _option("lftp", r"-u [^\s,]{1,100},"),
    _option("redis-cli|valkey-cli", "-a "),
    _option("sqlcmd|bcp|zip|unzip|mosquitto_[ps]ub|ipmitool", "-P ?"),
    _option(r"ldap(?:search|add|modify|whoami)", "-w "),
    _option("curl|wget|https?|xh",
            r"""(?:-[a-zA-Z]{0,4}[uU] ?|-a |--(?:proxy-)?user[ =]|--auth[ =])"""
            r"""["']?[^\s:"']{0,100}:"""),
    _option("smbclient", r"-U [^\s%]{1,100}%"),
    _option("htpasswd", r"-[a-zA-Z]{0,4}b[a-zA-Z]{0,4} \S{1,200} \S{1,100} "),
    _Rule(r"\b(?:sqlplus |jdbc:oracle:thin:)\w+/", r"(?P<single>[^\s@]{1,100})@", _is_given),
    _Rule(r"\becho ", rf"{_VALUE} ?\| ?(?:sudo -S|(?:sudo )?(?:chpasswd|docker login))", _is_given),
    _Rule(r"\becho ", rf"(?:-n )?{_VALUE} ?\|[^\n|]{{0,200}}--(?:with-token|password-stdin)",
          _is_named),
    _Rule(r"(?i)(?:token|password|secret|key|login)(?:-stdin)? <<< ?", _VALUE, _is_named),
    _Rule(r" (?:-[uU] ?|--user(?:name)?[ =])\S{1,100} -[pP] ?", _VALUE, _is_beside_user),
    _Rule(r"/(?:web)?hooks?/(?:\d{1,24}/)?", r"(?P<single>[A-Za-z\d]{24,200})\b", _is_random),
    _Rule(r"(?i)\buser(?:name)?:? \S{1,40}(?: /|,| and)? (?:pass|pwd) ", _VALUE, _is_named),
    _Rule(r"""(?i)(?:log_?in|sign_?in|auth|connect|begin|bind)\w{0,24}\(["']""",
          r"""[^\n]{1,200}?, ?["'](?P<single>(?=[^"'\s]*\d)[^"'\s]{8,200})["']""",
          _is_odd),
    # Loose prose: the first word with a digit, among the next few.
    _Rule(rf"(?i)(?:{_PASSWORD_IN_PROSE}|\b(?:log(?:ged)?|sign(?:ed)?) ?in (?:with|using|as)) ",
          rf"(?:[^\s\d]{{1,24}} |\d ){{0,8}}(?=\S{{0,64}}\d){_VALUE}", _is_odd),
    _Rule(r"(?m)^[\w.*-]+:(?:5432|6432):[\w*-]+:[\w-]+:", _BARE, _is_given),
)  # fmt: skip


def has_cue(content: bytes) -> bool:
    return bool(_cues().Match(content))


def find_secrets(content: bytes) -> list[Span]:
    """The spans of the secrets, in order and without overlaps."""
    rules = (_RULES[index] for index in _cues().Match(content) or ())
    return _merged([span for rule in rules for span in _spans(rule, content)])


def find_pasted_secrets(content: bytes) -> list[Span]:
    """Like `find_secrets`, plus the patterns of detect-secrets.

    Those take too long to load for every command.
    """
    patterns, candidates = _library()
    spans = find_secrets(content)
    for index in candidates.Match(content) or ():
        for found in _searcher(patterns[index]).finditer(content):
            # Such a pattern may take in the label, or a secret that is already found.
            if b"REDACTED" not in found[0]:
                start = found.start() + len(found[0]) - len(found[0].lstrip(b" \t\n=:\"'"))
                spans.append(Span(start, start + len(found[0].strip(b" \t\n=:\"'"))))
    return _merged(spans)


def _merged(spans: list[Span]) -> list[Span]:
    merged: list[Span] = []
    for span in sorted(spans, key=lambda span: (span.start - span.prefix, not span.is_token)):
        if merged and span.start - span.prefix < merged[-1].end:
            merged[-1] = merged[-1]._replace(end=max(span.end, merged[-1].end))
        else:
            merged.append(span)
    return merged


def _spans(rule: _Rule, content: bytes) -> Iterator[Span]:
    read, reached = _reader(rule.value).match, 0
    for cue in _searcher(rule.cue).finditer(content):
        cue_start, cue_end = cue.span()
        if cue_start < reached or not (found := read(content, cue_end)):
            continue
        kind = found.lastgroup or 0
        start, end = found.span(kind)
        if rule.accepts is None:
            reached = end
            yield Span(start, end, True, start - cue_start)
            continue
        if kind == "bare":  # The punctuation of the sentence or the code around it.
            end = start + len(found[kind].rstrip(b".,;:)]}>\\*"))
        candidate = _Candidate(
            value=_text(content[start:end]),
            cue=_text(content[cue_start:cue_end]),
            is_quoted=kind != "bare",
            before=_text(content[max(0, cue_start - 24) : cue_start]),
            after=_text(content[end : end + 12]),
        )
        if candidate.value and rule.accepts(candidate):
            reached = end
            yield Span(start, end)


def _text(content: bytes) -> str:
    return content.decode(errors="replace")


@functools.cache
def _reader(pattern: str) -> re.Pattern[bytes]:
    return re.compile(pattern.encode())


@functools.cache
def _searcher(pattern: str) -> Any:
    options = re2.Options()
    options.never_capture = True
    return re2.compile(pattern.encode(), options)


@functools.cache
def _cues() -> Any:
    return _any_of([rule.cue for rule in _RULES])


def _any_of(patterns: list[str]) -> Any:
    options = re2.Options()
    options.max_mem = 32 << 20
    candidates = re2.Set.SearchSet(options)
    for pattern in patterns:
        # Upper limits would multiply the states of its automaton, and a filter may match more.
        candidates.Add(re.sub(r"\{(\d+)(,\d+)?\}", r"{\1,}", pattern))
    candidates.Compile()
    return candidates


@functools.cache
def _library() -> tuple[list[str], Any]:
    from detect_secrets.core.plugins.util import get_mapping_from_secret_type_to_class
    from detect_secrets.plugins.base import RegexBasedDetector

    # Our own rules do these better: they keep the rest of the address, or of the text.
    replaced = ("BasicAuthDetector", "PrivateKeyDetector", "JwtTokenDetector", "NpmDetector")
    # Only their patterns are used. A detector's own methods would try a secret on its service.
    patterns = [
        # Their look-around only marks the edges of a word. Without it, RE2 can run them.
        ("(?i)" if rule.flags & re.IGNORECASE else "")
        + re.sub(r"\(\?<?[=!][^()]*\)", "", rule.pattern)
        for detector in get_mapping_from_secret_type_to_class().values()
        if issubclass(detector, RegexBasedDetector) and detector.__name__ not in replaced
        for rule in detector().denylist
    ]
    return patterns, _any_of(patterns)
