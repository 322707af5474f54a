"""From what a real node's daemons use to a node that runs full within the recommendation."""

import pytest
import yaml

from harness import objects
from harness.daemons import run_pods
from harness.tools import MI, eventually


@pytest.fixture(scope="module", autouse=True)
def ordinary_heaps():
    """For speed, the VM lets the daemons' heaps grow to five times what is live. That would outgrow eks's value."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GOGC", "100")
        yield


def test_the_recommended_policy_changes_the_node_which_then_runs_that_many_pods(lab):
    lab.install("--sample-interval=1s", "--window=30s")
    # Emulated daemons take half of the VM's two cores, and the agent refuses to reserve more than that by default.
    lab.apply(objects.policy(preset="eks", maxReservedPercent=90))
    eventually(lambda: lab.report()["current"]["kubeReserved"]["memoryBytes"] == 1465 * MI, 240)
    lab.wait_for_state("InSync", seconds=240)
    for count in (5, 19):
        run_pods(lab, count)
    # An agent that stops writes its history, which would otherwise wait for the next of its regular writes.
    lab.kubectl("-n", "tare-system", "delete", "pods", "-l", "app.kubernetes.io/component=agent")
    lab.wait_for_tare()
    advice = lab.tare("recommend", "--min-history=0s").stdout
    print(advice)
    assert "may refuse" not in advice

    text = lab.tare("recommend", "--min-history=0s", "--max-pods=auto", "-o", "policy").stdout
    print(text)
    ceiling = yaml.safe_load(text)["spec"]["maxPods"]
    assert ceiling == 40
    lab.kubectl("apply", "-f", "-", input=text)
    eventually(lambda: lab.get("node", lab.name)["status"]["allocatable"]["pods"] == str(ceiling), 240)
    lab.wait_for_state("InSync", seconds=240)

    current = lab.report()["current"]
    reserved = current["kubeReserved"]["memoryBytes"] + current["systemReserved"].get("memoryBytes", 0)
    used = run_pods(lab, ceiling)
    print(f"{ceiling} pods: {used // MI}Mi used of {reserved // MI}Mi reserved")
    assert used < reserved < 1465 * MI
    pods = lab.get("pods")["items"]
    assert {each["restartCount"] for pod in pods for each in pod["status"]["containerStatuses"]} == {0}
    lab.apply(objects.pod("one-too-many", "lab"))
    eventually(lambda: lab.get("pod/one-too-many")["status"].get("reason") == "OutOfpods")
