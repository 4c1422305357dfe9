import pytest

from skillgauge.testing import RUNNER_CHECKS
from support.host_rigs import HOSTS, once_more_if_interrupted, rig


@pytest.mark.real_host
@pytest.mark.parametrize("host", HOSTS)
@pytest.mark.parametrize("check", RUNNER_CHECKS)
def test_the_real_host_conforms(check, host):
    once_more_if_interrupted(host, lambda: check(rig(host)))
