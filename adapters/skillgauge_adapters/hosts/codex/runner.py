"""`codex:MODEL`: the command line of a trial."""

import asyncio
import json
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import tomli_w
from attrs import evolve, frozen

from skillgauge.files.programs import system_paths
from skillgauge.files.records import read_toml
from skillgauge.kernel import Machine, ModelInfo, TargetError, TrialError, picture_type
from skillgauge_adapters.driver import (
    Activity,
    Driver,
    Endpoint,
    HostParameters,
    Launch,
    Layout,
    ModelHabits,
    Site,
    endpoint_name,
    refusal,
    share_secret,
    trial_folder,
)
from skillgauge_adapters.hosts.codex import loopback, settings
from skillgauge_adapters.hosts.codex.events import CodexActivity
from skillgauge_adapters.hosts.codex.layout import home
from skillgauge_adapters.hosts.codex.probe import app_server, ask
from skillgauge_adapters.hosts.loading.queries import started
from skillgauge_adapters.manifests.untyped_json import table, text, texts

_GRANTABLE = ("Bash", "Write", "Edit", "WebSearch")
_OPENAI = {"name": "OpenAI", "base_url": "https://api.openai.com/v1", "env_key": "CODEX_API_KEY"}
_PROVIDER_KEYS = re.compile("name|env_key|wire_api|query_params|(request|stream)_\\w+")
_MODEL_KEYS = re.compile("model_(reasoning_\\w+|verbosity|context_window)|personality")
_LOGIN_KEYS = re.compile(r"model_provider|\w+_base_url|cli_auth_\w+|forced_\w+")
_MOCKED: dict[str, Any] = {
    "required": True,
    "default_tools_approval_mode": "approve",
    "omit_tools_from": ["deferred"],
}
_OWN_INSTRUCTIONS = ("AGENTS.md", "AGENTS.override.md")


@frozen(kw_only=True)
class CodexParameters(HostParameters):
    effort: Literal["none", "minimal", "low", "medium", "high", "xhigh", "max", "ultra"] | None = (
        None
    )
    verbosity: Literal["low", "medium", "high"] | None = None


class CodexDriver(Driver):
    parameters = CodexParameters
    executable = "codex"
    model_habits = ModelHabits(verbatim=".*")
    home_variable = "CODEX_HOME"
    layout = Layout(
        skills_folder=".agents/skills",
        settings_folders=(".agents", ".codex"),
        instructions_file="AGENTS.md",
        invocation="${name}",
    )
    typed_skill = r"\${name}(?![\w:-])"
    has_own_sandbox = True
    provider = "openai"
    usual_model = "gpt-6-sol"
    overhead_tokens = 8000
    login_help = "Run `codex login`, or set CODEX_API_KEY."
    features = ("pictures", "turns", "sandbox", "mocks")
    features_with_key = ("workdir", "hooks", "servers")
    _has_own_network = False
    """Whether a test has shown that its sandbox can give commands a network that leads nowhere."""

    @cached_property
    def connection_variables(self) -> str:
        provider = self._provider
        named = (*texts(provider, "env_key"), *table(provider, "env_http_headers").values())
        usual = r"CODEX_(API_KEY|ACCESS_TOKEN|CA_\w+|OSS_\w+)|(OPENAI|AWS)_\w+"
        return "|".join((usual, *(re.escape(str(name)) for name in named)))

    @property
    def runs_login_helper(self) -> bool:
        return "auth" in self._provider

    @cached_property
    def endpoint(self) -> Endpoint | None:
        provider, environ = self._provider, self.environ
        variables = texts(provider, "env_key")
        logs_in_itself = any(map(provider.get, ("auth", "aws", "requires_openai_auth")))
        if logs_in_itself or not text(provider, "base_url") or not all(map(environ.get, variables)):
            return None
        headers = {name: str(value) for name, value in table(provider, "http_headers").items()}
        for name, variable in table(provider, "env_http_headers").items():
            headers |= {name: environ[variable]} if environ.get(variable) else {}
        if token := text(provider, "experimental_bearer_token"):
            headers["authorization"] = f"Bearer {token}"
        return Endpoint(provider["base_url"], {name: environ[name] for name in variables}, headers)

    @property
    def setup(self) -> dict[str, str]:
        chosen = {k: str(v) for k, v in self._config.items() if _MODEL_KEYS.fullmatch(k)}
        url = endpoint_name(text(self._provider, "base_url")) or text(
            self._config, "model_provider"
        )
        return super().setup | chosen | ({} if url == _OPENAI["base_url"] else {"endpoint": url})

    @cached_property
    def program_paths(self) -> list[Path]:
        package = Path(self.program).resolve().parent.parent
        return [*super().program_paths, *package.glob("codex-[pr]*")]

    def describe(self) -> ModelInfo:
        stored = self._stored_login.exists() or self._uses_keyring
        # A stored login's refresh token works once, so two trials that renew it can log you out.
        shared = stored and self.endpoint is None
        return evolve(super().describe(), max_jobs=1 if shared else None)

    async def prepare(self) -> None:
        with trial_folder() as empty:
            environ = {k: v for k, v in self.environ.items() if not k.startswith("CODEX_")}
            environ[self.home_variable] = str(home(self.machine) if self._uses_keyring else empty)
            machine = evolve(self.machine, cwd=empty, environ=environ)
            self._hidden, self._sandbox_fault = await asyncio.gather(
                self._installed(machine), self._try_sandbox(machine)
            )

    async def prepare_site(self, site: Site) -> None:
        workspace = site.workspace
        if not (site.is_guarded and (workspace.proxy or workspace.starter)):
            return
        if not self._has_own_network:
            with trial_folder() as empty:
                environ = {"PATH": workspace.environ["PATH"], self.home_variable: str(empty)}
                machine = evolve(self.machine, cwd=empty, environ=environ)
                fault = await loopback.network_fault(self.program, self.program_paths, machine)
            if fault:
                raise TrialError(
                    "with a stored login, Codex's commands cannot reach a mocked web API or a "
                    f"setup's server here ({fault}). Set CODEX_API_KEY.",
                    "setup",
                )
            self._has_own_network = True
        if workspace.proxy:
            await workspace.share_ports()

    def launch(self, site: Site) -> Launch:
        self.require_grantable(site, _GRANTABLE)
        searches = "WebSearch" in site.granted
        writes = bool(set(site.granted) - {"WebSearch"})
        tools = ["Bash", *(["Edit"] if writes else []), *(["WebSearch"] if searches else [])]
        chosen = self._enclosed(site) if site.allows_everything else self._outside(site, writes)
        chosen |= {key: value for key, value in self._config.items() if _MODEL_KEYS.fullmatch(key)}
        if site.gateway:
            provider = {k: v for k, v in self._provider.items() if _PROVIDER_KEYS.fullmatch(k)}
            chosen["model_provider"] = "trial"
            chosen["model_providers.trial"] = provider | {"base_url": site.gateway.url}
        for name, url in site.mocked_servers.items():
            chosen["mcp_servers"] = chosen.get("mcp_servers", {}) | {name: _MOCKED | {"url": url}}
        chosen["web_search"] = "live" if searches else "disabled"
        own = {
            "model_reasoning_effort": self.chosen.effort,
            "model_verbosity": self.chosen.verbosity,
        }
        chosen |= {name: value for name, value in own.items() if value}
        if site.is_question:
            chosen |= {"features.shell_tool": False, "features.view_image": False}
            tools = []
        flags = ["--json", "--skip-git-repo-check", "--ignore-rules", f"--model={self.model}"]
        # Only a saved conversation can be resumed, or tells how much of the plan is used. With a
        # keyring, it would be saved among the user's own.
        if self._uses_keyring and site.request.user is None:
            flags.append("--ephemeral")
        for number, picture in enumerate(site.request.pictures):
            kind = (picture_type(picture.content) or "").removeprefix("image/")
            (path := site.workspace.tmp / f"{number + 1}.{kind}").write_bytes(picture.content)
            flags.insert(number, f"--image={site.workspace.shown(path)}")
        if chosen["features.hooks"]:
            flags.append("--dangerously-bypass-hook-trust")
        environ = {
            self.home_variable: site.home,
            "TMPDIR": site.workspace.shown(site.workspace.tmp),
        }
        if self._uses_keyring:
            flags.append("--ignore-user-config")
            environ[self.home_variable] = str(home(self.machine))
            chosen |= self._login_settings
        elif not site.gateway:
            self._share_login(site.workspace.home)
        return Launch(
            arguments=["exec", *flags, *settings.overrides(chosen), "-"],
            environ=environ,
            tools=tools,
        )

    def resume(self, launch: Launch, session: str) -> Sequence[str]:
        return ["exec", "resume", *launch.arguments[1:-1], session, "-"]

    async def forget(self, site: Site, session: str) -> None:
        if site.request.user and self._uses_keyring:
            command = [self.program, "delete", "--force", *settings.overrides(settings.COMMON)]
            with suppress(TargetError):
                async with started([*command, session], self.machine) as child:
                    await child.wait()

    def activity(self, launch: Launch, site: Site) -> Activity:
        folders = site.workspace.folders
        return CodexActivity(
            self.model,
            {name: site.workspace.shown(folders[name]) for name in folders},
            None if self._uses_keyring else site.workspace.home,
            on_step=site.workspace.setup.resume,
            may_be_stopped=site.request.stop_on_trigger and site.gateway is None,
            may_pay=site.request.extra_usage,
        )

    def _outside(self, site: Site, writes: bool) -> dict[str, Any]:
        if self._sandbox_fault and not site.is_question:
            raise TargetError(
                f"Codex's sandbox does not work here, so its trial was not run: "
                f"{self._sandbox_fault}\n"
                "On Linux it needs user namespaces: `codex sandbox true` must succeed."
            )
        own_notes = (home(self.machine) / name for name in _OWN_INSTRUCTIONS)
        if site.is_guarded and self._uses_keyring and any(map(Path.exists, own_notes)):
            raise refusal(
                self,
                "With its login in a keyring, it would send your own AGENTS.md. Set "
                'cli_auth_credentials_store = "file" in its config.toml and log in again',
            )
        # The staged ones are named too, since the user may have switched off that name.
        staged = (str(site.workspace.folders[name] / "SKILL.md") for name in site.workspace.offered)
        enabled = dict.fromkeys(self._hidden, False) | dict.fromkeys(staged, True)
        rules = [{"path": path, "enabled": is_on} for path, is_on in enabled.items()]
        access = dict(settings.WORKSPACE_WRITE if writes else settings.READ_ONLY)
        if site.is_guarded:
            site.workspace.require_unconfigured()
            site.workspace.mount_points.update(site.workspace.cwd / n for n in (".aws", ".codex"))
            variables = site.variables | loopback.start_up_variables(site)
            access = settings.own_sandbox(site, self.program_paths, variables, writes=writes)
            access |= loopback.OWN_NETWORK if site.workspace.starter else {}
        return {**settings.COMMON, **access, "skills.config": rules}

    def _enclosed(self, site: Site) -> dict[str, Any]:
        chosen = {
            **settings.COMMON,
            # Its own sandbox cannot start inside ours for every user.
            "sandbox_mode": "danger-full-access",
            "allow_login_shell": False,  # That would reset PATH.
        }
        if plugin := site.plugin:
            hooks = json.dumps({"hooks": plugin.hooks})
            (site.workspace.home / "hooks.json").write_text(hooks, encoding="utf-8")
            chosen["features.hooks"] = bool(plugin.hooks)
            rules = {"required": plugin.needs_servers, "default_tools_approval_mode": "approve"}
            chosen["mcp_servers"] = {
                name: server | rules | {"env_vars": list(site.variables)}
                for name, server in plugin.local_servers.items()
            }
        return chosen

    @property
    def _stored_login(self) -> Path:
        return home(self.machine) / "auth.json"

    @property
    def _uses_keyring(self) -> bool:
        """A keyring files the login under the path of Codex's folder, so trials must use that."""
        store = self._config.get("cli_auth_credentials_store")
        in_keyring = store == "keyring" or (store == "auto" and not self._stored_login.exists())
        return in_keyring and self.endpoint is None

    @property
    def _login_settings(self) -> dict[str, Any]:
        chosen = {key: value for key, value in self._config.items() if _LOGIN_KEYS.fullmatch(key)}
        name = text(self._config, "model_provider")
        provider = table(self._config, "model_providers", name)
        return chosen | ({"model_providers": {name: provider}} if provider else {})

    def _share_login(self, folder: Path) -> None:
        """In a file, since a provider's settings may hold a key, and all can see a command line."""
        (folder / "config.toml").write_text(tomli_w.dumps(self._login_settings), "utf-8")
        if self._stored_login.exists():
            share_secret(self._stored_login, folder / self._stored_login.name)

    @cached_property
    def _config(self) -> dict[str, Any]:
        path = home(self.machine) / "config.toml"
        return read_toml(path) if path.exists() else {}

    @property
    def _provider(self) -> dict[str, Any]:
        if (name := text(self._config, "model_provider")) not in ("", "openai"):
            return table(self._config, "model_providers", name)
        return _OPENAI | {"base_url": text(self._config, "openai_base_url") or _OPENAI["base_url"]}

    async def _installed(self, machine: Machine) -> list[str]:
        """Ask Codex for the installed skills.

        Codex hides skills only one by one, and only Codex knows for sure which it would load.
        """
        command = [self.program, "app-server", *settings.overrides(settings.COMMON)]
        async with app_server(command, machine) as child:
            listings = await ask(child, "skills/list", cwds=[str(machine.cwd)])
        return [skill["path"] for listing in listings["data"] for skill in listing["skills"]]

    async def _try_sandbox(self, machine: Machine) -> str | None:
        """Why Codex's own sandbox cannot start, or None if it can.

        It fails in many containers, and every trial would then look like a missed trigger.
        """
        (outside := machine.cwd / "outside").write_text("outside")
        (inside := machine.cwd / "inside").mkdir()
        chosen = settings.COMMON | settings.showing([inside, *self.program_paths, *system_paths()])
        test = ["/bin/sh", "-c", 'if [ -r "$0" ]; then echo "it hides no file" >&2; exit 1; fi']
        command = [self.program, "sandbox", *settings.overrides(chosen), *test, str(outside)]
        async with started(command, evolve(machine, cwd=inside)) as child:
            return None if await child.wait() == 0 else child.complaint
