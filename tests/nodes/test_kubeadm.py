"""A control-plane node that a real `kubeadm init` made, and the upgrade phase that rewrites the kubelet's file."""

import pytest

from harness import objects
from harness.lab import MAIN_FILE
from harness.tools import ROOT, TARE, eventually

HOOK = "/etc/systemd/system/kubelet.service.d/20-tare.conf"


@pytest.fixture(scope="module", autouse=True)
def kubeadm(lab):
    lab.run(ROOT / "tests/lab/kubeadm-init", lab.folder)
    lab.wait("node/lab")
    eventually(lambda: len(lab.get("pods", "-n", "kube-system")["items"]) == 3, 90)
    lab.kubectl("wait", "--for=condition=Ready", "-n", "kube-system", "pods", "--all", "--timeout=90s")


def upgrade(lab):
    lab.run("kubeadm", "upgrade", "node", "phase", "kubelet-config")
    assert "kubeReserved" not in lab.read(MAIN_FILE)
    lab.restart_kubelet()


def test_a_policy_reaches_the_node(lab, unharmed):
    lab.install()
    lab.apply(objects.policy())
    lab.wait("reservationpolicy/workers")
    assert lab.has_plan() and "kubeReserved" in lab.read(MAIN_FILE)


def test_without_the_hook_the_agent_repairs_what_an_upgrade_undid(lab, unharmed):
    attempt = lab.report()["attempt"]
    upgrade(lab)
    eventually(lambda: lab.report()["attempt"] > attempt, 90)
    lab.wait_for_state("InSync")
    assert lab.has_plan()


def test_with_the_hook_the_values_survive_an_upgrade(lab, unharmed):
    lab.sh(f"kubectl -n tare-system delete daemonset tare-agent --cascade=foreground; cp {TARE} /var/lib/tare-command")
    lab.write("/etc/default/tare", "TARE_BIN=/var/lib/tare-command\nTARE_POLICY=eks\n")
    lab.write(HOOK, (ROOT / "deploy/bootstrap/20-tare.conf").read_text())
    upgrade(lab)
    kubelet = lab.kubelet_pid()
    assert "in sync" in lab.tare("apply").stdout and lab.kubelet_pid() == kubelet
    assert lab.reaches_plan()
