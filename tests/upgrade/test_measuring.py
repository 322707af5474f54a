"""A sizing's pods stay measured when the reporter and the agent are of different releases."""

import pytest

from harness import objects
from harness.api import REPORTS
from harness.hosts import Host
from harness.tools import GI, eventually
from harness.vald import Vald


@pytest.mark.parametrize("newer", ["reporter", "agent"])
def test_an_agent_measures_for_a_reporter_of_the_other_release(newer, api, space, fleet, old, new, tmp_path):
    host = Host(tmp_path, "eks")
    host.run_kubelet("--config=/etc/kubernetes/kubelet/config.json")
    host.set_cgroup("", GI)
    new.install()
    (new if newer == "reporter" else old).reporter()
    fleet.join("a", cpu="4", memory="16Gi")
    vald = Vald(api, space)
    vald.install(agents=0)
    host.start_pod(api, space, "one", {"app": "vald-agent"})
    vald.size(objects.sizing(mode="Recommend"))
    (new if newer == "agent" else old).agent(host, "--observe-only")
    [workload] = eventually(lambda: api.get(f"{REPORTS}/a")["status"]["workloads"])
    assert (workload["name"], workload["pods"]) == (f"{space}/vald/agent/default", 1)
