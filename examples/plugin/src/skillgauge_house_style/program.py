"""`house-agent MODEL`: a tiny agent, so that the example has a host to drive.

It reads a prompt, takes each skill that the prompt names, and asks the model at $HOUSE_AGENT_URL.
"""

import json
import os
import sys
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import urlopen


def main() -> None:
    if sys.argv[1] == "--version":
        print("house-agent 1.0")
        return
    prompt = sys.stdin.read()
    home = Path(os.environ.get("HOUSE_AGENT_HOME", Path.home() / ".house-agent"))
    skills = [*home.glob("*/*/SKILL.md"), *Path(".house-agent").glob("*/*/SKILL.md")]
    taken = [skill for skill in skills if skill.parent.name in prompt.lower()]
    for skill in taken:
        print(json.dumps({"skill": skill.parent.name}))
    request = {
        "model": sys.argv[1],
        "system": "\n".join(skill.read_text("utf-8") for skill in taken),
        "messages": [{"role": "user", "content": prompt}],
    }
    address = f"{os.environ['HOUSE_AGENT_URL']}/v1/messages"
    try:
        with urlopen(address, json.dumps(request).encode()) as reply:
            print(json.dumps({"answer": json.load(reply)["content"][0]["text"]}))
    except HTTPError as error:
        print(json.dumps({"error": error.reason, "status": error.code}))
