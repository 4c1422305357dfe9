from collections import Counter

from findings.machine import explore


def test_every_command_follows_the_rules_whatever_the_user_does(tmp_path):
    tally = Counter()

    explore(tmp_path, tally, seed=2, histories=5)

    assert {"opened", "closed"} <= {event for event, _ in tally}
