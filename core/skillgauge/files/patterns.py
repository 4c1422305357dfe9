"""A user's regular expressions, within limits of time and memory."""

REGEX_TIMEOUT_SECONDS = 1.0
MAX_REGEX_REPEATS = 100_000


def validate_pattern(pattern: str) -> None:
    """Raise `ValueError` if the pattern is invalid, or too large to compile."""
    import regex

    # Compiling unrolls counted repeats, so (a{9999}){9999} would take gigabytes, and no timeout
    # covers that. Only a group's repeat multiplies the others.
    longest = nested = 1
    for group, times in regex.findall(r"(\))?\{(\d{1,12})", pattern):
        if group:
            nested *= max(1, int(times))
        else:
            longest = max(longest, int(times))
    if longest * nested > MAX_REGEX_REPEATS:
        raise ValueError(f"its counted repeats multiply past the limit of {MAX_REGEX_REPEATS:,}")
    try:
        regex.compile(pattern)
    except (regex.error, RecursionError) as error:
        raise ValueError(f"{pattern[:80]!r} is not a valid regular expression: {error}") from None


def search(pattern: str, text: str) -> bool:
    """Raises `TimeoutError`, which leaves the trial ungraded: a slow pattern is no failure."""
    import regex

    return regex.search(pattern, text, timeout=REGEX_TIMEOUT_SECONDS) is not None


def count(pattern: str, text: str) -> int:
    """How many times the pattern matches. Raises `TimeoutError`, like `search`."""
    import regex

    return len(regex.findall(pattern, text, timeout=REGEX_TIMEOUT_SECONDS))
