"""A target's endpoint and options, as part of the key of its trials."""

import re
from collections.abc import Callable, Mapping
from typing import Any

from skillgauge.files.masking import is_secret_name
from skillgauge.kernel.targets import Target
from skillgauge.kernel.trials import ModelInfo
from skillgauge.store import Store
from skillgauge.store.inputs import digest
from skillgauge.store.routes import USUAL_ROUTE

_OPERATIONAL = re.compile(r"(^|_)(timeout|retries|jobs|concurrency)($|_)")


def setup_of(info: ModelInfo, options: Mapping[str, Any]) -> dict[str, str]:
    """The setup that identifies a route.

    Every option counts, unless it is known not to change an answer.
    """
    counted = (k for k in options if not (_OPERATIONAL.search(k.lower()) or is_secret_name(k)))
    return {**info.setup, **{f"option {key}": repr(options[key]) for key in counted}}


def route_of(
    store: Store, target: Target, setup: Mapping[str, str], adopt: Callable[[str], None]
) -> str:
    """The name of the target's route, which is empty for the runner's unnamed route."""
    route = digest(sorted(setup.items()))[:8] if setup else USUAL_ROUTE
    if target.variant:
        return route
    if (unnamed := store.routes.unnamed(target.runner)) is None:
        adopt(unnamed := route)
    return "" if route == unnamed else route
