"""A node as kind makes them: no D-Bus daemon, no drop-in folder, and everything below kubelet.slice."""

import pytest

from harness import objects
from harness.lab import MAIN_FILE
from harness.tools import ROOT, eventually

KIND = ROOT / "tests/fixtures/hosts/kind"
# On cgroup v2 systemd withdraws the controllers that no unit asks for, so kind enables them before each start.
KINDS_UNIT_SETTINGS = """\
[Service]
Slice=kubelet.slice
ExecStartPre=-/bin/sh -c 'cd /sys/fs/cgroup; sed "s/[a-z_]*/+&/g" <cgroup.controllers >cgroup.subtree_control'
"""


@pytest.fixture(scope="module", autouse=True)
def kind(lab):
    lab.sh("""systemctl stop kubelet kubepods.slice dbus.socket dbus.service
              cd /etc/systemd/system; rm -r dbus.* /run/dbus; sed -i /dbus/d lab.target; : >/etc/default/kubelet""")
    lab.make_slice("kubelet.slice")
    lab.write("/etc/systemd/system/kubelet.service.d/11-kind.conf", KINDS_UNIT_SETTINGS)
    lab.write(MAIN_FILE, lab.read(MAIN_FILE) + (KIND / MAIN_FILE[1:]).read_text())
    lab.restart_kubelet()


def test_the_command_applies(lab, unharmed):
    lab.tare("apply", "--policy=eks")
    assert lab.has_plan("--policy=eks")


def test_the_agent_applies_and_restores_through_systemds_private_socket(lab, unharmed):
    lab.tare("rollback", "--original")
    original = lab.read(MAIN_FILE)
    lab.install()
    lab.apply(objects.policy())
    eventually(lambda: lab.tare("approve", "lab"))
    lab.wait("reservationpolicy/workers")
    assert lab.has_plan() and not lab.exists("/run/dbus/system_bus_socket")
    assert "guard.sh" in lab.sh("systemctl show -p ExecStartPre kubelet")
    assert "kubelet-kubepods.slice" in lab.sh("cat /proc/$(pidof tare-agent)/cgroup")
    lab.apply(objects.policy(mode="Restore"))
    eventually(lambda: lab.read(MAIN_FILE) == original, 90)
    lab.wait("reservationpolicy/workers")
