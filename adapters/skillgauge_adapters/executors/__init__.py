"""Where trials run."""

from collections.abc import Iterable
from importlib.util import find_spec

from skillgauge.kernel import Runner, Target, TargetError, hookimpl
from skillgauge.kernel.executors import (
    LOCAL_EXECUTOR,
    Executor,
    SandboxRequest,
    Workers,
    WorkingSandbox,
)


class ThisMachine:
    name = LOCAL_EXECUTOR

    def connect(self, address: str) -> Workers:
        return self

    def stand_in(self, runner: Runner, target: Target) -> Runner:
        return runner

    def sandbox(self, request: SandboxRequest) -> WorkingSandbox:
        from skillgauge_adapters.workspace.isolation import find_sandbox

        return find_sandbox(request)

    def close(self) -> None:
        pass


class Dask:
    name = "dask"

    def connect(self, address: str) -> Workers:
        if find_spec("distributed") is None:
            raise TargetError(
                "--executor needs skillgauge's `dask` extra. In a checkout: pip install '.[dask]'"
            )
        from skillgauge_adapters.executors.dask.coordinator import Cluster

        return Cluster(address)


@hookimpl
def skillgauge_executors() -> Iterable[Executor]:
    return [ThisMachine(), Dask()]
