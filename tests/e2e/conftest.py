"""Each file has a lab of its own, and its tests run in order."""

import pytest

from harness import objects
from harness.lab import Lab
from harness.tools import eventually


@pytest.fixture(scope="module")
def lab(request):
    with Lab(getattr(request.module, "CGROUP_DRIVER", "systemd")) as started:
        failures = request.session.testsfailed
        yield started
        if request.session.testsfailed > failures:
            print(started.logs())


@pytest.fixture(scope="module")
def bystander(lab):
    """A pod that is running before anything changes. Returns its processes' identity."""
    lab.apply(objects.pod("bystander", "lab", memory="64Mi"))
    lab.wait("pod/bystander")
    return lab.get("pod/bystander")["status"]["containerStatuses"][0]["containerID"]


@pytest.fixture
def unharmed(lab, bystander):
    """After the test the node is Ready, and the bystander has never restarted."""
    yield
    eventually(lab.is_healthy, 60)
    lab.wait("pod/bystander")
    [status] = lab.get("pod/bystander")["status"]["containerStatuses"]
    assert (status["containerID"], status["restartCount"], list(status["state"])) == (bystander, 0, ["running"])
