"""`opencode:PROVIDER/MODEL`."""

import json
import re
import sqlite3
from collections.abc import Sequence
from contextlib import closing
from functools import cached_property
from pathlib import Path
from typing import Any

from attrs import evolve, field, frozen
from attrs.validators import ge, optional

from skillgauge.files.trees import link_or_copy
from skillgauge.kernel import InputError, ModelInfo, ToolCall, Usage
from skillgauge_adapters.driver import (
    Activity,
    Endpoint,
    HostFailure,
    HostParameters,
    Launch,
    Layout,
    Login,
    Site,
    endpoint_name,
    look_up,
    share_secret,
)
from skillgauge_adapters.hosts.acp.driver import SKILLS, AcpDriver
from skillgauge_adapters.hosts.acp.hosts import opencode_settings
from skillgauge_adapters.hosts.acp.session import AcpActivity, ReportedCall
from skillgauge_adapters.hosts.loading.folders import home_folder
from skillgauge_adapters.manifests.untyped_json import table, text

_DATABASE = "opencode.db"
_FROM_VARIABLE = re.compile(r"\{env:(\w+)\}")
_USUAL_URLS = {"anthropic": "https://api.anthropic.com/v1", "openai": "https://api.openai.com/v1"}
_FROM_FILE = re.compile(r"\{file:(/[^}]+)\}")
_SWITCHES = (
    *("OPENCODE_DISABLE_AUTOUPDATE", "OPENCODE_DISABLE_MODELS_FETCH", "OPENCODE_PURE"),
    *("OPENCODE_DISABLE_LSP_DOWNLOAD", "OPENCODE_DISABLE_CLAUDE_CODE"),
)


@frozen(kw_only=True)
class OpenCodeParameters(HostParameters):
    effort: str | None = None
    """The name of one of the model's variants."""
    max_tokens: int | None = field(default=None, validator=optional(ge(1)))


class OpenCodeDriver(AcpDriver):
    executable = "opencode"
    parameters = OpenCodeParameters
    layout = Layout(
        skills_folder=SKILLS,
        settings_folders=(".agents", ".opencode", "opencode.json", "opencode.jsonc"),
        instructions_file="AGENTS.md",
    )
    keeps_to_workspace = True
    overhead_tokens = 5000
    login_help = "Run `opencode auth login`, or set its provider's key."
    default_tools = ("skill", "read", "glob", "grep")
    shell_tool = "bash"
    writing_tools = ("write", "edit")

    @cached_property
    def _provider(self) -> tuple[str, dict[str, Any]]:
        name, slash, _ = self.model.partition("/")
        if not slash:
            raise InputError(f"Write {self.name}:PROVIDER/{self.model}, as `opencode models` does.")
        return name, table(opencode_settings(self.machine), "provider", name)

    @property
    def connection_variables(self) -> str:
        name, provider = self._provider
        named = _FROM_VARIABLE.findall(json.dumps(provider))
        prefix = re.sub(r"\W", "_", name.upper())
        return "|".join((rf"({prefix}|AWS|AZURE|GOOGLE|VERTEX)_\w+|GEMINI_API_KEY", *named))

    @cached_property
    def endpoint(self) -> Endpoint | None:
        name, provider = self._provider
        own = {
            key: _FROM_VARIABLE.sub(lambda found: self.environ.get(found[1], ""), value)
            for key in ("baseURL", "apiKey")
            if (value := text(table(provider, "options"), key))
        }
        url = own.get("baseURL") or _USUAL_URLS.get(name)
        key = own.get("apiKey") or self.environ.get(f"{name.upper()}_API_KEY")
        if not (url and key) or "{file:" in key or "headers" in table(provider, "options"):
            return None
        return Endpoint(url, {"PROVIDER_KEY": key})

    @property
    def logins(self) -> Sequence[Login]:
        named = _FROM_FILE.findall(json.dumps(self._provider[1], ensure_ascii=False))
        return [Login(path) for path in (self._stored_login, *map(Path, named))]

    @property
    def _stored_login(self) -> Path:
        return home_folder(self.machine, "XDG_DATA_HOME", ".local/share") / "opencode/auth.json"

    @property
    def _downloads(self) -> list[Path]:
        """OpenCode's list of models, and the ripgrep that it fetches where PATH has none."""
        cache = home_folder(self.machine, "XDG_CACHE_HOME", ".cache") / "opencode"
        return [path for path in (cache / "models.json", cache / "bin") if path.exists()]

    @cached_property
    def program_paths(self) -> list[Path]:
        return [*super().program_paths, *self._downloads]

    @property
    def setup(self) -> dict[str, str]:
        provider = self._provider[1]
        url = self.endpoint.url if self.endpoint else text(table(provider, "options"), "baseURL")
        model = table(provider, "models", self.model.partition("/")[2])
        own = {"endpoint": endpoint_name(url), "model": json.dumps(model) if model else ""}
        return super().setup | {key: value for key, value in own.items() if value}

    def describe(self) -> ModelInfo:
        listed = look_up(self._provider[0], self.model.partition("/")[2])
        like = listed.priced_like and f"{self._provider[0]}/{listed.priced_like}"
        return evolve(super().describe(), price=listed.price, priced_like=like)

    def launch(self, site: Site) -> Launch:
        name, provider = self._provider
        if site.gateway:
            way = {"baseURL": site.gateway.url, "apiKey": "{env:PROVIDER_KEY}"}
            provider = provider | {"options": table(provider, "options") | way}
        allowed: dict[str, Any] = dict.fromkeys(self.tools(site), "allow")
        allowed |= {f"{name}_*": "allow" for name in site.mocked_servers}
        if "skill" in allowed:
            allowed["skill"] = {"*": "allow", "customize-opencode": "deny"}
        outside = {f"{site.workspace.shown(site.workspace.tree)}/*": "allow"}
        allowed["external_directory"] = "allow" if site.allows_everything else outside
        effort = self.chosen.effort
        build = {"variant": effort, "options": {"reasoningEffort": effort}} if effort else {}
        settings = {
            "model": self.model,
            "provider": {name: provider},
            "permission": {"*": "deny", **allowed},
            # A title is one more model call.
            "agent": {"title": {"disable": True}, "build": {"model": self.model, **build}},
            "share": "disabled",
            "snapshot": False,
            "formatter": False,
            "lsp": False,
        }
        environ = dict.fromkeys(_SWITCHES, "1") | {
            "OPENCODE_CONFIG_CONTENT": json.dumps(settings),
            "OPENCODE_DB": f"{site.home}/{_DATABASE}",
            "XDG_STATE_HOME": site.home,
            "npm_config_offline": "true",  # It installs a package into every new home.
        }
        if self.chosen.max_tokens:
            environ["OPENCODE_EXPERIMENTAL_OUTPUT_TOKEN_MAX"] = str(self.chosen.max_tokens)
        (own := site.workspace.home / "data/opencode").mkdir(parents=True)
        environ |= dict.fromkeys(("XDG_DATA_HOME", "XDG_CACHE_HOME"), f"{site.home}/data")
        if not site.gateway and self._stored_login.is_file():
            share_secret(self._stored_login, own / self._stored_login.name)
        for path in self._downloads:
            link_or_copy(path, own / path.name)
        return self.launched(site, ["acp"], environ)

    def activity(self, launch: Launch, site: Site) -> Activity:
        return _OpenCodeActivity(self.model, site)


class _OpenCodeActivity(AcpActivity):
    def tool_call(self, reported: ReportedCall) -> ToolCall:
        return ToolCall(reported.title, reported.input)

    def read_record(self) -> bool:
        """Read OpenCode's database.

        Its events give only the tokens of a turn's last call, and errors without their status.
        """
        path = self.site.workspace.home / _DATABASE
        try:
            with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as database:
                rows = database.execute("SELECT data FROM message ORDER BY id").fetchall()
        except sqlite3.Error:
            self.usage = None
            return True
        calls = [row for (data,) in rows if (row := json.loads(data))["role"] == "assistant"]
        ended = [call for call in calls if call.get("finish") or call.get("error")]
        self.usage = sum((_usage(call["tokens"]) for call in ended), Usage())
        for call in ended[-1:]:
            self.truncated |= call.get("finish") == "length"
            self.refusal = "content-filter" if call.get("finish") == "content-filter" else None
            if error := table(call, "error", "data"):
                self.failure = HostFailure(text(error, "message"), error.get("statusCode"))
        return bool(ended) or not calls


def _usage(tokens: dict[str, Any]) -> Usage:
    output, cache = tokens["output"] + tokens["reasoning"], tokens["cache"]
    return Usage(tokens["input"], output, cache["read"], cache["write"])
