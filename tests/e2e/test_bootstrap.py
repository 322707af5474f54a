"""The hook of deploy/bootstrap, on a node with no drop-in folder, as kubeadm makes them."""

import pytest

from harness import objects
from harness.lab import MAIN_FILE
from harness.tools import ROOT, TARE, eventually


@pytest.fixture(scope="module")
def rewrite(lab):
    """Writes the kubelet's file afresh and starts it, as a boot or `kubeadm upgrade` does."""
    original = lab.read(MAIN_FILE)

    def again():
        lab.sh("systemctl stop kubelet")
        lab.write(MAIN_FILE, original)
        lab.restart_kubelet()

    return again


def test_a_node_registers_with_the_values(lab, rewrite):
    lab.sh("systemctl stop kubelet; kubectl delete node lab; : >/etc/default/kubelet")
    lab.sh(f"mount -t tmpfs tmpfs /usr/local/sbin; cp {TARE} /usr/local/sbin")
    lab.write(
        "/etc/systemd/system/kubelet.service.d/20-tare.conf", (ROOT / "deploy/bootstrap/20-tare.conf").read_text()
    )
    rewrite()
    assert lab.reaches_plan() and lab.allocatable()["memoryBytes"] < lab.plan()["capacity"]["memoryBytes"] * 0.95


def test_the_agent_finds_it_in_sync_and_restarts_nothing(lab, bystander):
    kubelet = lab.kubelet_pid()
    lab.install()
    lab.apply(objects.policy())
    lab.wait("reservationpolicy/workers")
    assert (lab.report()["attempt"], lab.kubelet_pid()) == (0, kubelet)


def test_the_hook_lets_the_agent_change_the_node_and_then_keeps_its_values(lab, rewrite, unharmed):
    lab.apply(objects.policy(preset="eks"))
    eventually(lambda: lab.report()["attempt"] == 1, 90)
    lab.wait_for_state("InSync")
    lab.kubectl("delete", "reservationpolicy/workers")
    rewrite()
    assert "in sync" in lab.tare("apply", "--dry-run", "--policy=eks").stderr
    assert lab.reaches_plan("--policy=eks")


def test_the_hook_does_not_undo_a_rollback(lab, rewrite, unharmed):
    lab.tare("rollback", "--original")
    rewrite()
    assert "kubeReserved" not in lab.read(MAIN_FILE)


def test_a_failing_hook_does_not_keep_the_kubelet_from_starting(lab, rewrite, unharmed):
    lab.write("/var/lib/tare/journal.json", "damaged")
    rewrite()
    assert "journal.json is damaged" in (lab.folder / "kubelet.log").read_text()
    lab.run("rm", "/usr/local/sbin/tare")
    rewrite()
