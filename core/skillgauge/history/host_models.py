"""Which model each host runs, and whether that has changed."""

import math
from collections.abc import Collection

from attrs import evolve, frozen

from skillgauge.discovery.hosts import Host, Surroundings, choose_hosts, failure
from skillgauge.kernel import ModelSetting, TellsModel
from skillgauge.store import Store
from skillgauge.store.stamps import Stamp
from skillgauge.store.usage import Served


@frozen(kw_only=True)
class ModelState:
    stamps: list[Stamp]
    """The host's stamps, newest first."""
    served: list[Served]
    """The models in its transcripts, the last to answer first."""
    setting: ModelSetting | None = None
    error: str | None = None
    """Why the host's settings could not be read."""

    @property
    def configured(self) -> str | None:
        return self.setting.model if self.setting else None

    @property
    def is_unannounced(self) -> bool:
        return (self._has_moved and not self.has_caught_up) or self.newly_served is not None

    @property
    def newly_served(self) -> str | None:
        """A model that answers now and had not by the last stamp, as when an alias moves."""
        if not self.stamps or len(self.served) < 2:
            return None
        stamp, now, before = self.stamps[0], self.served[0].model, self.served[1].model
        named = stamp.model or ""
        announced = named == now or (named in now and named not in before)
        return None if announced or now in stamp.served else now

    @property
    def has_caught_up(self) -> bool:
        """Whether the settings have moved to the model that the last stamp announced."""
        return self._has_moved and bool(self.configured) and self.configured == self.stamps[0].model

    @property
    def _has_moved(self) -> bool:
        return bool(self.stamps) and not self.error and self.configured != self.stamps[0].configured

    @property
    def current(self) -> str | None:
        if self.newly_served:
            return self.newly_served
        if self.is_unannounced:
            return self.configured
        named = self.stamps[0].model if self.stamps else self.configured
        return named or next((each.model for each in self.served), None)

    @property
    def exact(self) -> str | None:
        """`current`, with an alias replaced by the model that was last served for it."""
        names, current = [each.model for each in self.served], self.current
        if current is None or not names:
            return current
        # A name with no version in it, such as `default`, is an alias of something.
        is_alias = not any(map(str.isdigit, stem := current.partition("[")[0]))
        if stem in names:
            return stem
        return next((name for name in names if stem in name), names[0] if is_alias else current)

    @property
    def previous(self) -> str | None:
        stamped = [s.model for s in self.stamps if s.model not in (None, self.current, self.exact)]
        began = next((each.first for each in self.served if each.model == self.exact), math.inf)
        served = [each.model for each in self.served if each.first < began]
        return next(iter([*served, *stamped] if began < math.inf else [*stamped, *served]), None)

    def outdates(self, taken_at: float, models: Collection[str]) -> bool:
        """Whether a result, on a model that has these names, is from before the last change."""
        if self.current in models:
            return False
        return taken_at < self.changed_at or (self.changed_at > 0 and self.previous in models)

    @property
    def changed_at(self) -> float:
        if self.is_unannounced:
            return math.inf
        for stamp, before in zip(self.stamps, self.stamps[1:], strict=False):
            # Naming a model that was unknown is no change, unless the settings moved too.
            if stamp.model != before.model and (before.model or stamp.configured):
                return stamp.stamped_at
        return 0.0


def model_state(store: Store, host: Host) -> ModelState:
    state = ModelState(stamps=store.stamps.of_host(host.name), served=store.sums.served(host.name))
    if not isinstance(host.adapter, TellsModel):
        return state
    try:
        return evolve(state, setting=host.adapter.current_model(host.machine))
    except Exception as error:
        return evolve(state, error=str(failure(error)))


def model_states(context: Surroundings) -> dict[str, ModelState]:
    return {host.name: model_state(context.store, host) for host in choose_hosts(context, None)}
