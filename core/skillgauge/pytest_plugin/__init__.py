"""Skills as pytest tests. pytest always imports this, so it does nothing until it has a model."""

import pytest

_FLAGS = {
    "model": "RUNNER:MODEL on which to test each SKILL.md that is collected.",
    "baseline": "RUNNER:MODEL that worked. With it, a skill fails only if it got worse.",
    "judge": "RUNNER:MODEL that grades prose criteria.",
}


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("skillgauge", "skills as tests")
    for name, summary in _FLAGS.items():
        group.addoption(f"--skillgauge-{name}", metavar="TARGET", help=summary)
    group.addoption("--skillgauge-repeats", type=int, metavar="K", help="Trials of each case.")
    group.addoption("--skillgauge-max-calls", type=int, metavar="N", help="For each skill.")
    for name, summary in {
        "sandbox": "Give each trial shell and write tools.",
        "unconfined": "Run hosts in no sandbox.",
        "yes": "Allow a large spend.",
        "trust-settings": "Accept this folder's skillgauge.toml, whatever it holds.",
    }.items():
        group.addoption(f"--skillgauge-{name}", action="store_true", help=summary)


def pytest_configure(config: pytest.Config) -> None:
    if config.getoption("skillgauge_model"):
        config.pluginmanager.import_plugin(f"{__name__}.collecting")
    elif config.getoption("skillgauge_baseline"):
        raise pytest.UsageError("--skillgauge-baseline needs --skillgauge-model.")
