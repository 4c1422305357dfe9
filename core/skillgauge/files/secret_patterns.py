"""What secrets look like. Where a pattern has the group `secret`, only that part is masked."""

import functools
import re
from collections.abc import Iterator

LOOKAROUND = re.compile(r"\(\?<?[=!][^()]*\)")

TOKENS = tuple(
    rf"\b(?:{prefix})(?P<secret>{rest})"
    for prefix, rest in (
        ("gh[pousr]_|hf_|npm_|gsk_|xai-|sk-|[sr]k_live_", "[A-Za-z0-9]{20,}"),
        ("sk-(?:ant|proj|svcacct|admin|or)-|github_pat_|glpat-|pypi-AgE|AIza", r"[\w-]{12,}"),
        ("AKIA|ASIA", r"[A-Z0-9]{16}\b"),
        ("xox[abprs]-", r"\d[\w-]{10,}"),
    )
)
"""Only a provider makes these, so masking one in an answer or a program breaks nothing."""

SELF_MADE = (
    r"-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY[A-Z ]*-----(?P<secret>[\w\s+/=\\]{40,})",
    r"\beyJ[\w-]{8,}\.[\w-]{8,}\.(?P<secret>[\w-]+)",
)
"""A trial may have been asked to make one of these, and its checks may use it."""

_SUFFIX = r"(?:[_-](?!count|file|limit|name|path|type|url)[a-z_]{1,30})?"
_IS = r"""["'`]?[ \t]{0,8}(?:[:=：]|:=|=>)[ \t]{0,8}"""  # noqa: RUF001
# Code assigns to these names all the time, so a bare value needs a digit, and is no call.
_BARE = r"(?=[^\s\d]{0,200}\d)(?![\w.]{0,200}\x28)(?P<secret>[\w!@#%^&*+/=.~-]{8,})"


@functools.cache
def history_rules() -> tuple[str, ...]:
    """Those of detect-secrets, with a few for what people paste into a chat."""
    from detect_secrets.plugins.keyword import DENYLIST

    name = rf"(?:{'|'.join(DENYLIST)}|access_?key|senha|密码|密钥|パスワード){_SUFFIX}"
    return (
        r"-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY[A-Z ]*-----[^-]*(?:-[^-]+)*"
        r"(?:-----END [A-Z0-9 ]+-+)?",
        r"\b(?:sk-|sk_test_|glpat-|github_pat_|hf_|npm_|xai-|gsk_|AIza|pypi-)"
        r"(?=[\w-]{0,200}[A-Z\d])[\w-]{20,}",
        r"\beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]+",
        r"(?i)\b(?:bearer|authorization: basic) (?=[^\s\d]{0,200}\d)(?P<secret>[\w.~+/=-]{16,})",
        rf"""(?i){name}{_IS}["'`](?P<secret>[^\s"'`$<{{][^\n"'`]{{3,500}})["'`]""",
        rf"(?i){name}(?:{_IS}| is | é |是|は){_BARE}",
        r"(?:PASSWORD|PASSWD|SECRET|TOKEN|_KEY)=(?P<secret>[^\s$<{\"'`]{4,})",
        *_library_rules(),
        *TOKENS,
    )


def _library_rules() -> Iterator[str]:
    from detect_secrets.core.plugins.util import get_mapping_from_secret_type_to_class
    from detect_secrets.plugins.base import RegexBasedDetector

    # Only their patterns are used. A detector's own methods would try a secret on its service.
    for detector in get_mapping_from_secret_type_to_class().values():
        if issubclass(detector, RegexBasedDetector):
            for rule in detector().denylist:
                # Their look-around only marks the edges of a word. Without it, RE2 can run them.
                yield ("(?i)" if rule.flags & re.IGNORECASE else "") + LOOKAROUND.sub(
                    "", rule.pattern
                )
