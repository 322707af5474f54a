"""Changes that go wrong. Each ends with the node Ready on its old values, and with its pod untouched."""

import signal

import pytest

from harness import objects
from harness.idle import wait_for_checks
from harness.lab import DROP_IN
from harness.tools import MI, ROOT, SLOWDOWN, TARE, eventually

pytestmark = pytest.mark.usefixtures("unharmed")
SHORT = f"--timeout={5 * SLOWDOWN}s"
# The machine seems to shrink between Tare's checks and the kubelet's own, so the kubelet rejects the reservation.
REJECT = "sed 's/MemTotal:.*/MemTotal: 262144 kB/' /proc/meminfo >/run/meminfo; mount --bind /run/meminfo /proc/meminfo"
HANG = "exec sleep 1000"


def rejections(lab):
    return (lab.folder / "kubelet.log").read_text().count("invalid Node Allocatable configuration")


@pytest.fixture
def trap(lab):
    """Runs a script before each start of the kubelet that finds Tare's drop-in."""
    before = lab.allocatable()
    unit = "/etc/systemd/system/kubelet.service.d/50-trap.conf"
    if not lab.exists(unit):
        lab.write("/run/trap.sh", "")
        lab.write(unit, "[Service]\nExecStartPre=/bin/sh /run/trap.sh\n")
        lab.restart_kubelet()

    def set_trap(script):
        lab.write("/run/trap.sh", f"umount -l /proc/meminfo\n[ -e {DROP_IN} ] || exit 0\n{script}\nexit 0\n")

    yield set_trap
    lab.write("/run/trap.sh", "")
    assert not lab.exists(DROP_IN)
    eventually(lambda: lab.allocatable() == before and not lab.is_blocked())


def test_a_configuration_that_the_kubelet_rejects(lab, trap):
    trap(REJECT)
    assert "rolled back" in lab.tare("apply", status=4).stderr
    assert rejections(lab) > 0
    assert "last change: RolledBack" in lab.tare("status").stdout


def test_values_written_with_no_restart_are_undone_if_the_later_restart_fails(lab, trap):
    trap(REJECT)
    lab.tare("apply", "--no-restart", "--policy=eks")
    lab.tare("apply", "--no-restart")
    assert "rolled back" in lab.tare("apply", status=4).stderr


def test_a_rollback_of_an_unfinished_change_undoes_only_that(lab):
    lab.tare("apply", "--policy=eks")
    apply = lab.spawn(TARE, "apply", "--settle=100s")
    eventually(lambda: "verifying" in apply.log)
    apply.signal("tare", signal.SIGKILL)
    eventually(lab.is_healthy)
    assert "in progress" in lab.tare("apply", "--no-restart", status=3).stderr
    lab.tare("rollback")
    assert lab.has_plan("--policy=eks")
    lab.tare("rollback", "--original")
    lab.run("rm", "-r", "/var/lib/tare")


def test_a_restart_that_hangs(lab, trap):
    trap(HANG)
    assert "no new kubelet" in lab.tare("apply", SHORT, status=4).stderr


def test_a_restart_that_hangs_while_tare_is_killed(lab, trap):
    trap(HANG)
    apply = lab.spawn(TARE, "apply", SHORT, "--settle=1s")
    eventually(lambda: "verifying" in apply.log)
    assert "in progress" in lab.tare("apply", status=3).stderr
    apply.signal("tare", signal.SIGKILL)
    eventually(lambda: not lab.exists(DROP_IN), 60, pause=1)
    eventually(lab.is_healthy)
    assert "guard undid it" in lab.tare("rollback", "--original").stderr


def test_the_api_server_lost_during_verification(lab, trap):
    trap("systemctl kill --signal=STOP apiserver")
    done = lab.tare("apply", SHORT, status=None)
    lab.sh("systemctl kill --signal=CONT apiserver")
    assert done.returncode == 4 and "the Node cannot be read" in done.stderr


def test_a_rejected_configuration_with_the_agent_killed(lab, trap):
    lab.install()
    trap(f"kill -9 {lab.sh('pidof tare-agent').strip()}\n{REJECT}")
    before = rejections(lab)
    lab.apply(objects.policy())
    assert "guard undid it" in lab.wait_for_state("Failed", "RolledBack")["message"]
    assert rejections(lab) == before + 2
    eventually(lambda: lab.agent()["status"]["containerStatuses"][0]["restartCount"] == 1)
    lab.wait("reservationpolicy/workers", "Halted")


def test_an_approved_node_is_blocked_by_a_large_pod_until_it_goes(lab):
    lab.apply(objects.pod("large", "lab", memory=str(lab.plan()["allocatable"]["memoryBytes"] + MI)))
    lab.wait("pod/large")
    lab.tare("approve", "lab")
    assert "default/large" in lab.wait_for_state("Blocked", "PodsWouldNotFit")["message"]
    lab.kubectl("delete", "pod/large")
    lab.wait_for_state("InSync")
    assert lab.has_plan()


def test_the_agent_leaves_a_rolled_back_node_alone_until_it_is_approved(lab):
    lab.tare("rollback")
    lab.wait_for_state("Blocked", "RolledBackByHand")
    wait_for_checks(lab)
    assert not lab.exists(DROP_IN)
    lab.tare("approve", "lab")
    lab.wait_for_state("InSync")


def test_sigterm_in_the_middle_of_a_change_leaves_it_to_the_next_agent(lab):
    lab.apply(objects.policy(preset="eks"))
    lab.sh(f"while grep -q systemReserved {DROP_IN}; do sleep .01; done; kill $(pidof tare-agent)")
    lab.wait("reservationpolicy/workers")
    assert lab.has_plan("--policy=eks")
    eventually(lambda: lab.agent()["status"]["containerStatuses"][0]["lastState"]["terminated"]["exitCode"] == 0)
    assert "finishing an earlier change" in lab.kubectl("-n", "tare-system", "logs", "daemonset/tare-agent")


def test_a_change_that_keeps_being_undone_is_repaired_three_times(lab):
    for _ in range(3):
        attempt = lab.report()["attempt"]
        lab.run("rm", DROP_IN)
        eventually(lambda attempt=attempt: lab.report()["attempt"] > attempt, 60)
        lab.wait_for_state("InSync")
    lab.run("rm", DROP_IN)
    lab.wait_for_state("Blocked", "KeepsBeingUndone")


def test_an_uninstall_in_the_middle_of_a_change_leaves_no_taint(lab):
    lab.tare("approve", "lab")
    lab.wait_for_state("InSync")
    lab.apply(objects.policy())
    eventually(lab.is_blocked, 60)
    lab.sh("kill -STOP $(pidof tare-agent)")
    uninstall = ["kubectl", "delete", "--ignore-not-found", "--wait=false", "-k", ROOT / "deploy/daemonset"]
    assert "Tare is changing the node lab" in lab.run(*uninstall, status=1).stderr
    lab.sh("kill -9 $(pidof tare-agent)")
    eventually(lambda: not lab.is_blocked(), 120, pause=1)
    lab.run(*uninstall)
