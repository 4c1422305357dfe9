"""Claude Code transcripts, row by row as the host writes them."""

import json
import os
import uuid
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

from skillgauge import Gauge
from skillgauge.store import Store
from skillgauge.store.episodes import Selection

DAY = 86_400


def stored_episodes(store=None, machine=None):
    """What the store holds once the transcripts have been read, oldest first."""
    folder = Path(store or os.environ["SKILLGAUGE_HOME"])
    Gauge(home=folder, machine=machine).usage()
    with closing(Store(folder)) as opened:
        return list(opened.episodes.select(Selection()))


class Session:
    """Each method adds rows and returns the session. `save` writes it into a home folder."""

    def __init__(
        self,
        offered=("haiku",),
        *,
        model="claude-opus-5-6",
        version="2.1.358",
        days_ago=1,
        cwd="/work",
    ):
        self.id = str(uuid.uuid4())
        self.model = model
        self.version = version
        self.cwd = cwd
        self.rows = []
        self.clock = datetime.now(UTC).timestamp() - days_ago * DAY
        self._offered = offered

    def row(self, kind, body, **keys):
        self.clock += 1
        moment = datetime.fromtimestamp(self.clock, UTC).isoformat(timespec="milliseconds")
        self.rows.append(
            {
                "parentUuid": self.rows[-1].get("uuid") if self.rows else None,
                "isSidechain": False,
                **({"promptId": self.id, "type": kind} if kind == "user" else {}),
                "attachment" if kind == "attachment" else "message": body,
                "type": kind,
                "uuid": str(uuid.uuid4()),
                "timestamp": moment.replace("+00:00", "Z"),
                **keys,
                "userType": "external",
                "entrypoint": "cli",
                "cwd": self.cwd,
                "sessionId": self.id,
                "version": self.version,
                "gitBranch": "main",
            }
        )
        return self

    def user(self, content, **keys):
        self.row("user", {"role": "user", "content": content}, **keys)
        if names := self._offered:
            self._offered = None
            content = "\n".join(f"- {name}: Use for {name} tasks." for name in names)
            listing = {"type": "skill_listing", "content": content, "isInitial": True}
            self.row("attachment", {**listing, "names": list(names)})
        return self

    def typed(self, skill, arguments, body=""):
        self.user(
            f"<command-message>{skill}</command-message>\n<command-name>/{skill}</command-name>\n"
            f"<command-args>{arguments}</command-args>"
        )
        return self._loaded(skill, body)

    def _loaded(self, skill, body):
        return self.user(f"Base directory for this skill: /skills/{skill}\n\n{body}", isMeta=True)

    def queued(self, prompt):
        """What the user types while the model works."""
        body = {"type": "queued_command", "prompt": prompt, "commandMode": "prompt"}
        return self.row("attachment", body)

    def assistant(self, *blocks):
        """One message of 100 tokens in and 50 out. Only its last row has the final count."""
        name = f"msg_{uuid.uuid4().hex}"
        for block in blocks:
            usage = {"input_tokens": 100, "output_tokens": 50 if block is blocks[-1] else 1}
            message = {"id": name, "role": "assistant", "model": self.model, "content": [block]}
            self.row("assistant", {**message, "usage": usage})
        return self

    def answer(self, text="Done."):
        return self.assistant({"type": "text", "text": text})

    def tool(self, name, arguments, result="ok", *, is_error=False, **keys):
        call = f"toolu_{uuid.uuid4().hex}"
        self.assistant(
            {"type": "thinking", "thinking": "Hm."},
            {"type": "text", "text": "One moment."},
            {"type": "tool_use", "id": call, "name": name, "input": arguments},
        )
        outcome = {"type": "tool_result", "tool_use_id": call, "content": result}
        return self.user([{**outcome, "is_error": is_error}], **keys)

    def skill(self, name, body=""):
        self.tool("Skill", {"skill": name}, f"Launching skill: {name}")
        return self._loaded(name, body)

    def exchange(self, prompt, skill="haiku", output="Done."):
        """Two messages with a skill, and one without."""
        self.user(prompt)
        return (self.skill(skill) if skill else self).answer(output)

    def content(self):
        lines = (json.dumps(row, separators=(",", ":")) + "\n" for row in self.rows)
        return "".join(lines).encode()

    def save(self, home, name=None):
        path = home / ".claude/projects/-work" / f"{name or self.id}.jsonl"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(self.content())
        return path
