"""Starting a host to ask it questions."""

import asyncio
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from typing import Any

from skillgauge.kernel import Machine, TargetError, TrialError
from skillgauge_adapters.workspace.process import Child, running

__all__ = ["Child", "awaited", "started"]

TIMEOUT_SECONDS = 120


@asynccontextmanager
async def started(command: Sequence[str], machine: Machine) -> AsyncIterator[Child]:
    """Start the host as the user would, with their own settings."""
    environ = {**machine.environ, "HOME": str(machine.home)}
    try:
        async with (
            asyncio.timeout(TIMEOUT_SECONDS),
            running(command, cwd=machine.cwd, environ=environ) as child,
        ):
            yield child
    except TimeoutError:
        raise TargetError(
            f"{command[0]} did not answer in {TIMEOUT_SECONDS} seconds. A hook or server may hang. "
            "Mend it, or leave out --active."
        ) from None
    except TrialError as error:
        raise TargetError(f"{command[0]}: {error}. Reinstall it, or leave out --active.") from error


async def awaited(child: Child, wanted: Callable[[dict[str, Any]], bool]) -> dict[str, Any]:
    async for event in child.events():
        if wanted(event):
            return event
    code = await child.wait()
    said = child.stderr.strip()[-500:] or "no message"
    raise TargetError(
        f"The host exited with code {code} before it answered: {said}\n"
        "Start it yourself to mend it, or leave out --active."
    )
