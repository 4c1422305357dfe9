"""What the comparisons with promptfoo and Vally share: the answers, the judge, the environment."""

import os
import shutil
import sys
from pathlib import Path

from support.judges import judge_by

MODEL = "anthropic:claude-sonnet-4-6"
FLAGS = (f"--model={MODEL}", f"--judge={MODEL}", "--sandbox", "--mode=offered", "--max-calls=9999")
ANSWERS = [
    "Mango",
    "a ripe mango\nand a Pear",
    "DONE\n",
    "hello, world. Bye",
    "请调用API接口 É 42 ٤٢",
    "Straße cafe\u0301 😀",
    "one\r\ntwo\u00a0three",
    "yes",
    "1.1",
    '{"fruit": "fig", "n": 2, "ok": true, "tags": ["a", "b"]}',
    'Here: {"fruit": "Mango", "n": 2.5} and {"n": 1}',
    "[1, 2, true]",
]
WORDS = [
    *("Mango", "mango", "PEAR", "a", "e", "DONE", "fig", "hello, world", "API", "É", "é", "42"),
    *("STRASSE", "café", "😀", "one\ntwo", "yes", "o", "n"),
]
PATTERNS = [
    *("^and", "[Mm]ango$", r"\d+$", r"^\w", "DONE$", r"\bAPI\b", r"^.{5}$", r"\s.$", r"\s..$"),
    *(r"(?<x>[a-z])\k<x>", r"mango[^]and", r"(?<=ripe )m", r"one.+two", r"\p{L}", r"[^\x00-\x7f]"),
    *(r"two\sthree", r"\ud83d", r"^\{.*\}$", r"a{,2}|o", r"[a-z]", r"\Z|e"),
]


def environment(url, home):
    """Built from nothing, with a dummy key. Whatever leaves the machine ends at the script."""
    home.mkdir(exist_ok=True)
    programs = [Path(sys.executable).parent, Path(shutil.which("node")).parent, os.defpath]
    quiet = ("TELEMETRY", "UPDATE", "SHARING", "REMOTE_GENERATION", "DEBUG_LOG", "ERROR_LOG")
    return {
        "HOME": str(home),
        "PATH": os.pathsep.join(map(str, programs)),
        "LANG": "C.UTF-8",
        "ANTHROPIC_API_KEY": "dummy-key",
        "ANTHROPIC_BASE_URL": url,
        "HTTPS_PROXY": url,
        "HTTP_PROXY": url,
        "NO_PROXY": "127.0.0.1",
        "DO_NOT_TRACK": "1",
        **{f"PROMPTFOO_DISABLE_{each}": "1" for each in quiet},
    }


def criterion(random):
    """A criterion that tells a scripted judge what to rule."""
    return f"It is {random.choice(['SOUND', 'SOUND', 'FLAWED'])} in way {random.randrange(99)}."


def ruling(prompt):
    return judge_by(
        prompt, lambda text, _: ("FLAWED" not in text) != text.startswith("This is not so")
    )
