"""A real service outgrows the reservation of a real kubelet."""

import pytest

from harness import objects
from harness.tools import GI, MI, ROOT, eventually

GROW = ROOT / "build/grow-image/usr/bin/grow"
LEAK = 800
AGENT_FLAGS = ["--sample-interval=250ms", "--window=10s"]


def limit(lab):
    return lab.pods_limit("memory", "memory.limit_in_bytes", "memory.max")


def is_tainted(lab):
    return objects.PROTECTION_TAINT in [each["key"] for each in lab.ask("/api/v1/nodes/lab")["spec"].get("taints", [])]


def events(lab, reason):
    found = lab.ask(f"/api/v1/namespaces/default/events?fieldSelector=reason%3D{reason}")["items"]
    return [each["message"] for each in found]


def has_left_nothing(lab):
    return "protection" not in lab.sh("ls /var/lib/tare; systemctl list-units --all --no-legend 'tare*'")


def start_leak(lab):
    lab.run("systemd-run", "--unit=leak", "--collect", "-pDefaultDependencies=no", GROW, "anon", LEAK, LEAK, 0)


@pytest.fixture(scope="module")
def reserved(lab):
    """A little more than the daemons use, among which is the control plane."""
    lab.install(*AGENT_FLAGS)
    used = eventually(lambda: lab.metrics().one("tare_node_daemons_memory_bytes"))
    return {"memory": f"{int(used) // MI + 300}Mi"}


@pytest.fixture(scope="module")
def kubelets(lab, reserved):
    """The kubelet's own limit on the pods."""
    lab.apply(objects.policy(kubeReserved=reserved))
    lab.wait("reservationpolicy/workers")
    return limit(lab)


def protect(lab, reserved, mode="AllNodes"):
    lab.apply(objects.policy(mode=mode, kubeReserved=reserved, protect={"mode": "Enforce"}))


def test_by_default_it_names_the_service_and_changes_nothing(lab, kubelets):
    start_leak(lab)
    eventually(lambda: any("leak.service" in each for each in events(lab, "DaemonsOverReservation")))
    eventually(lambda: lab.report()["protection"]["state"] == "Observing")
    eventually(lambda: lab.report()["daemons"]["services"][0]["name"] == "leak.service")
    eventually(lambda: lab.metrics().one("tare_node_top_service_memory_bytes", unit="leak.service") >= LEAK * MI)
    assert limit(lab) == kubelets and not is_tainted(lab)


def test_enforce_takes_the_room_from_pods_and_again_after_a_restart(lab, reserved, kubelets, unharmed):
    protect(lab, reserved)
    eventually(lambda: is_tainted(lab) and limit(lab) < kubelets - 400 * MI)
    assert limit(lab) > kubelets - GI
    eventually(lambda: lab.metrics().one("tare_node_protection_withheld_bytes") == kubelets - limit(lab))
    lowerings = len(eventually(lambda: events(lab, "PodsLimitLowered")))
    lab.restart_kubelet()
    eventually(lambda: len(events(lab, "PodsLimitLowered")) > lowerings)
    assert limit(lab) < kubelets - 400 * MI


def test_it_gives_the_room_back_when_the_daemons_shrink(lab, kubelets):
    lab.sh("systemctl stop leak")
    eventually(lambda: limit(lab) == kubelets and not is_tainted(lab) and has_left_nothing(lab))
    eventually(lambda: events(lab, "ProtectionTaintRemoved") and "protection" not in lab.report())
    assert lab.metrics().one("tare_node_protection_actions_total", reason="ProtectionTaintRemoved") == 1
    lab.sh("systemctl daemon-reload")
    assert limit(lab) == kubelets


def test_the_host_gives_it_back_when_the_agent_is_silent(lab, kubelets):
    start_leak(lab)
    eventually(lambda: limit(lab) < kubelets)
    agent = lab.sh("pidof tare-agent").strip()
    lab.run("kill", "-STOP", agent)
    try:
        eventually(lambda: limit(lab) == kubelets and has_left_nothing(lab), 40, pause=1)
    finally:
        lab.run("kill", "-CONT", agent, status=None)
    eventually(lambda: limit(lab) < kubelets, 60)
    eventually(lambda: any("the host gave" in each for each in events(lab, "PodsLimitRestored")))


def test_an_agent_that_is_removed_leaves_nothing(lab, kubelets):
    eventually(lambda: is_tainted(lab))
    lab.kubectl("-n", "tare-system", "delete", "daemonset/tare-agent")
    eventually(lambda: limit(lab) == kubelets and not is_tainted(lab) and has_left_nothing(lab), 15)


def test_restore_leaves_nothing(lab, reserved, kubelets):
    lab.install(*AGENT_FLAGS)
    eventually(lambda: is_tainted(lab) and limit(lab) < kubelets)
    protect(lab, reserved, mode="Restore")
    lab.wait("reservationpolicy/workers")
    eventually(lambda: limit(lab) == kubelets + int(reserved["memory"][:-2]) * MI)
    assert not is_tainted(lab) and has_left_nothing(lab)
