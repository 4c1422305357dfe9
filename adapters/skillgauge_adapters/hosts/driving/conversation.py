"""Talking to a host, turn by turn, and saying how that ended."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager

from skillgauge.files.masking import Masker
from skillgauge.kernel import Target, TargetError, TrialError, Usage
from skillgauge_adapters.hosts.driving.activity import HostFailure
from skillgauge_adapters.hosts.driving.driver import Driver, Launch
from skillgauge_adapters.hosts.driving.gateway.billing import larger
from skillgauge_adapters.hosts.driving.site import Site
from skillgauge_adapters.hosts.driving.skill_use import Watch
from skillgauge_adapters.models.statuses import error_for
from skillgauge_adapters.workspace.process import Child, running

MAX_TOOL_CALLS = 100
"""The most tool calls in one turn."""
_NOT_STARTED = (126, 127)
_STACK_FRAME = re.compile(r"\n +at .*")
_MESSAGE_CHARACTERS = 300


class Conversation:
    def __init__(
        self,
        driver: Driver,
        site: Site,
        launch: Launch,
        confining: Sequence[str],
        environ: Mapping[str, str],
    ) -> None:
        self._driver = driver
        self._site = site
        self._launch = launch
        self._program = [*confining, driver.program]
        self._environ = environ
        self.activity = driver.activity(launch, site)
        self.watch = Watch(site.request, site.workspace, driver.typed_skill)

    async def hold(self) -> None:
        self._site.request.progress.messages = self.activity.messages
        self.activity.begin_turn(self._site.request.prompt)
        try:
            await (self._in_one_process() if self._launch.stays_open else self._by_resuming())
        finally:
            self.activity.finish()
            self._report_progress()
            if self.activity.session:
                await self._driver.forget(self._site, self.activity.session)
        if self.activity.failure:
            raise self._translate(self.activity.failure)

    async def _in_one_process(self) -> None:
        text: str | None = self._site.workspace.prompt
        async with self._started(self._launch.arguments) as child:
            child.send(self._launch.opening)
            while text is not None:
                # Only once the last turn has ended: a host merges or drops messages that wait.
                child.send(self.activity.outgoing(self._driver.message(text, self._site)))
                if not await self._follow(child, until=lambda: self.activity.ended):
                    return
                text = await self._next_message()
            # Its exit is not awaited: after several turns, a host may take half a minute.
            self._check_ending(child, 0 if self.activity.ended else await child.wait())

    async def _by_resuming(self) -> None:
        text: str | None = self._site.workspace.prompt
        arguments = self._launch.arguments
        while text is not None:
            async with self._started(arguments) as child:
                child.send(self._launch.opening + self._driver.message(text, self._site), last=True)
                if not await self._follow(child, until=lambda: False):
                    return
                self._check_ending(child, await child.wait())
            if (text := await self._next_message()) is not None:
                if self.activity.session is None:
                    raise TrialError(f"{self._driver.executable} named no session to go on with")
                arguments = self._driver.resume(self._launch, self.activity.session)

    def _started(self, arguments: Sequence[str]) -> AbstractAsyncContextManager[Child]:
        command = [*self._program, *arguments]
        return running(command, cwd=self._site.workspace.cwd, environ=self._environ)

    async def _next_message(self) -> str | None:
        activity, user = self.activity, self._site.request.user
        if user is None or not activity.ended or activity.failure or activity.truncated:
            return None
        if activity.refusal is not None or self._site.has_failed_a_mock:
            return None
        if (text := await user(activity.messages)) is not None:
            self._site.request.gate.require_money()
            activity.begin_turn(text)
            self.watch.hear(text)
        return text

    async def _follow(self, child: Child, *, until: Callable[[], bool]) -> bool:
        """Whether the host came to the end by itself, rather than being stopped."""
        activity, request = self.activity, self._site.request
        awaited = request.skill.name if request.skill and request.stop_on_trigger else None
        seen = earlier = len(activity.steps)
        async for event in child.events():
            activity.read(event)
            if answer := await activity.answer(event):
                child.send(answer)
            for step in activity.steps[seen:]:
                self.watch.see(step)
            has_new_steps, seen = len(activity.steps) > seen, len(activity.steps)
            activity.is_stopping = awaited in self.watch.used or self._site.has_failed_a_mock
            self._report_progress()
            if activity.is_abandoned:
                return False
            if until():
                break
            if seen and not activity.usage_due and not activity.ended:
                activity.truncated |= seen - earlier >= MAX_TOOL_CALLS
                if activity.is_stopping or seen - earlier >= MAX_TOOL_CALLS:
                    return False
            if has_new_steps and not activity.ended:  # Their results go out in a new request.
                request.gate.require_money()
        return True

    def _report_progress(self) -> None:
        # Behind a gateway that reports no tokens, hosts report zeros.
        if self.activity.usage not in (None, Usage()):
            progress = self._site.request.progress
            progress.usage = larger(self.activity.usage, progress.usage)

    def _check_ending(self, child: Child, code: int) -> None:
        activity, driver = self.activity, self._driver
        if activity.failure:
            return
        if not (
            activity.ended and (code == 0 or activity.truncated or activity.refusal is not None)
        ):
            said = self._masked(_STACK_FRAME.sub("", child.stderr))[-_MESSAGE_CHARACTERS:]
            if code in _NOT_STARTED and self._site.placement in ("together", "apart"):
                raise TargetError(
                    f"{driver.program} does not start in the sandbox: {said or 'no message'}\n"
                    "Add the folder that it lacks to `read` under [sandbox] in skillgauge.toml."
                )
            ending = f"{driver.executable} exited with code {code} and no result"
            raise TrialError(f"{ending}: {said or 'no message'}", "interrupted")
        # A skill that the model never saw has neither missed a prompt nor kept quiet on one.
        skill = self._site.request.skill
        if skill is None or skill.name not in self._site.workspace.offered or skill.manual:
            return
        is_used = skill.name in self.watch.used
        if not is_used and (reason := activity.rejection(skill.name, child.stderr)):
            raise TrialError(f"{driver.name} did not offer {skill.name} to the model: {reason}")

    def _translate(self, failure: HostFailure) -> Exception:
        said = self._masked(failure.message)[:_MESSAGE_CHARACTERS]
        if failure.is_usage_limit:
            return TrialError(said, "usage_limit", resets_at=failure.resets_at)
        if getattr(self._driver.chosen, "effort", None) and re.search("(?i)effort", said):
            return TargetError(
                f"{self._driver.name}:{self._driver.model} takes no such effort: {said}\n"
                "Choose another, or leave it out."
            )
        return error_for(
            failure.status or 0,
            said,
            target=Target(self._driver.name, self._driver.model),
            refusal="has no working login",
            login_help=self._driver.login_help,
            body=failure.message,
        )

    def _masked(self, text: str) -> str:
        """Mask the secrets in a text. Do this before cutting it, which could leave half a key."""
        return Masker(self._driver.environ).message(text).strip()
