"""The taint or cordon around a restart, the proof after it, and what Tare says when that fails."""

import json
import signal

import pytest

from harness import objects
from harness.lab import DROP_IN, MAIN_FILE
from harness.tools import GI, SLOWDOWN, eventually

pytestmark = pytest.mark.usefixtures("unharmed")
SHORT = f"--timeout={8 * SLOWDOWN}s"
CORDONED = {"apiVersion": "v1", "kind": "Node", "metadata": {"name": "lab"}, "spec": {"unschedulable": True}}
GUARD = "/etc/systemd/system/kubelet.service.d/05-tare-guard.conf"


@pytest.fixture(scope="module", autouse=True)
def trap(lab):
    """Sets a script that runs before each start of the kubelet."""
    lab.write("/etc/systemd/system/kubelet.service.d/50-trap.conf", "[Service]\nExecStartPre=/bin/sh /run/trap.sh\n")
    lab.write("/run/trap.sh", "")
    lab.restart_kubelet()
    return lambda script: lab.write("/run/trap.sh", script)


def another_change(lab):
    return "--policy=ack" if "systemReserved" not in lab.sh(f"cat {DROP_IN} || true") else "--policy=eks"


def as_admin(lab):
    """Unlike the kubelet's, this identity may taint the Node."""
    return f"--kubeconfig={lab.folder}/kubeconfig"


def apply_until(lab, step, *flags):
    apply = lab.start_tare("apply", another_change(lab), *flags)
    eventually(lambda: step in apply.log, 60, pause=0.01)
    return apply


def test_systemd_is_not_reloaded_beside_gpus(lab):
    gpus = ["patch", "node/lab", "--subresource=status", "-p"]
    lab.kubectl(*gpus, json.dumps({"status": {key: {"nvidia.com/gpu": "1"} for key in ("capacity", "allocatable")}}))
    assert "daemon-reload" in lab.tare("apply").stderr
    assert lab.exists(GUARD) and "guard" not in lab.sh("systemctl show -p ExecStartPre kubelet")
    lab.tare("check")
    lab.kubectl(*gpus, json.dumps({"status": {key: {"nvidia.com/gpu": None} for key in ("capacity", "allocatable")}}))
    lab.tare("rollback", "--original")


def test_an_older_pod_that_becomes_schedulable_during_the_change_takes_no_room(lab):
    late = objects.pod("late", None, memory="2Gi")
    late["spec"]["schedulingGates"] = [{"name": "example.org/wait"}]
    lab.apply(late)
    lab.apply(objects.pod("database", "lab", memory=str(lab.plan()["allocatable"]["memoryBytes"] - GI // 2)))
    lab.wait("pod/database")
    apply = lab.start_tare("apply")
    eventually(lambda: "recording" in apply.log, pause=0.01)
    lab.kubectl("patch", "pod/late", "--type=merge", "-p", '{"spec": {"schedulingGates": null}}')
    assert apply.child.wait(300) == 0, apply.log
    assert [lab.get("pod", name)["status"]["phase"] for name in ("database", "late")] == ["Running", "Pending"]
    lab.kubectl("delete", "pods", "database", "late")


@pytest.mark.parametrize("is_uncordoned", [False, True])
def test_the_second_check_finds_a_pod_that_has_come_and_a_cordon_that_has_gone(lab, is_uncordoned):
    more = f"--kube-reserved=memory={lab.plan()['kubeReserved']['memoryBytes'] + GI}"
    apply = lab.spawn("timeout", 300 * SLOWDOWN, *lab.command("apply", more))
    eventually(lambda: "waiting for bound pods" in apply.log, pause=0.01)
    apply.signal("tare", signal.SIGSTOP)
    lab.apply(objects.pod("database", "lab", memory=str(lab.allocatable()["memoryBytes"] - GI // 2)))
    lab.wait("pod/database")
    if is_uncordoned:
        lab.kubectl("uncordon", "lab")
    apply.signal("tare", signal.SIGCONT)
    assert apply.child.wait(300) == 3 and "default/database" in apply.log, apply.log
    assert ("has uncordoned" in apply.log) == is_uncordoned
    assert lab.has_plan() and not lab.is_cordoned()
    lab.kubectl("delete", "pod/database")


@pytest.mark.parametrize(
    ("before", "during"),
    [
        ("kubectl cordon lab", "true"),
        ("true", "kubectl uncordon lab; kubectl cordon lab"),
        (
            "true",
            f"echo '{json.dumps(CORDONED)}' | kubectl apply --server-side -f -",
        ),
        ("true", "kubectl annotate node lab tare.dev/cordon-"),
    ],
    ids=["earlier", "again", "server-side", "taken-over"],
)
def test_someone_elses_cordon_stays(lab, before, during):
    lab.sh(before)
    apply = apply_until(lab, "verifying", f"--settle={5 * SLOWDOWN}s")
    lab.sh(during)
    assert apply.child.wait(300) == 0, apply.log
    node = lab.get("node/lab")
    assert node["spec"]["unschedulable"] and "tare.dev/cordon" not in node["metadata"]["annotations"]
    lab.kubectl("uncordon", "lab")


@pytest.mark.parametrize(("is_admin", "flag"), [(True, "--output=table"), (False, "--no-cordon")])
def test_a_change_needs_no_cordon_and_is_not_blamed_for_a_job_that_fails(lab, is_admin, flag):
    job = objects.pod("job", "lab", {"cnpg.io/instanceRole": "primary"})
    job["spec"] |= {"restartPolicy": "Never", "volumes": [{"name": "host", "hostPath": {"path": "/run"}}]}
    job["spec"]["containers"][0] |= {
        "command": ["sh", "-c", "until rm /host/fail; do sleep .2; done; exit 1"],
        "volumeMounts": [{"name": "host", "mountPath": "/host"}],
    }
    lab.apply(job)
    lab.wait("pod/job")
    assert "default/job: CloudNativePG" in lab.tare("apply", another_change(lab), "--dry-run").stderr
    apply = apply_until(lab, "verifying", f"--settle={4 * SLOWDOWN}s", flag, *[as_admin(lab)] * is_admin)
    lab.sh("touch /run/fail")
    assert lab.is_blocked() == is_admin and not lab.is_cordoned()
    assert apply.child.wait(300) == 0 and "CloudNativePG" not in apply.log, apply.log
    assert not lab.is_blocked()
    eventually(lambda: lab.get("pod/job")["status"]["phase"] == "Failed")
    lab.kubectl("delete", "pod/job")


@pytest.mark.parametrize(
    ("step", "is_admin"), [("waiting for bound pods", False), ("waiting for bound pods", True), ("verifying", False)]
)
def test_the_guard_lifts_the_cordon_or_taint_of_a_killed_tare(lab, step, is_admin):
    before = lab.allocatable()
    apply = apply_until(lab, step, SHORT, *[as_admin(lab)] * is_admin)
    apply.signal("tare", signal.SIGKILL)
    assert lab.is_blocked() and lab.is_cordoned() != is_admin
    eventually(lambda: not lab.is_blocked(), 90, pause=1)
    assert lab.allocatable() == before and not lab.exists("/var/lib/tare/tare")
    eventually(lambda: lab.run("systemctl", "is-active", "tare-guard.timer", status=None).returncode != 0)


def test_a_kubelet_that_never_reaches_the_api_server_is_rolled_back(lab, trap):
    lab.tare("apply", "--kube-reserved=memory=1000Mi", "--system-reserved=memory=554Mi")
    trap(f"port=6443; ! grep -q 777Mi {DROP_IN} || port=6444; sed -i s/:644[34]/:$port/ /etc/kubernetes/kubelet.conf")
    done = lab.tare("apply", SHORT, "--kube-reserved=memory=777Mi", "--system-reserved=memory=777Mi", status=4)
    trap("")
    assert "has not heard from the new kubelet" in done.stderr and not lab.is_cordoned()


def test_a_pod_that_the_restart_kills_is_named_even_if_its_controller_replaces_it(lab, trap):
    daemons = objects.workload("StatefulSet", "picky", "picky")
    main = {"name": "main", "image": "localhost/busybox:lab"}
    daemons["spec"]["template"]["spec"] |= {"containers": [main], "nodeSelector": {"tier": "blue"}}
    lab.kubectl("label", "node/lab", "tier=blue")
    lab.apply(daemons)
    eventually(lambda: lab.get("statefulset/picky")["status"]["readyReplicas"])
    trap(f"kubectl --kubeconfig={lab.folder}/kubeconfig label node lab tier-")
    done = lab.tare("apply", another_change(lab), status=4)
    trap("")
    assert "default/picky-0 (NodeAffinity)" in done.stderr
    lab.kubectl("delete", "statefulset/picky")


def test_a_rollback_that_does_not_bring_the_kubelet_back_says_so(lab, trap):
    trap("exit 1")
    done = lab.tare("apply", another_change(lab), SHORT, "-o", "json", status=1)
    assert json.loads(done.stdout)["result"] == "RollbackFailed" and "ROLLBACK FAILED" in done.stderr
    assert not lab.is_cordoned() and json.loads(lab.tare("status", "-o", "json").stdout)["state"] == "Failed"
    trap("")
    lab.restart_kubelet()


def test_a_full_disk_that_keeps_the_new_file_there_is_not_called_undone(lab, trap):
    lab.tare("apply")  # so that the change below raises allocatable
    folder = DROP_IN.rsplit("/", 1)[0]
    lab.sh(f"cp {DROP_IN} /run/old; mount -t tmpfs -o size=16k tmpfs {folder}; cp /run/old {DROP_IN}")
    lab.restart_kubelet()
    # It appends: emptying the filler at each start of the kubelet would make room for a moment.
    trap(f"cmp /run/old {DROP_IN} && exit; cat /dev/zero >>{folder}/filler; exit 1")
    done = lab.tare("apply", "--kube-reserved=memory=100Mi", SHORT, status=1)
    assert "the new files are still there" in done.stderr and "undone" not in done.stderr
    assert "stays cordoned" in done.stderr and lab.is_cordoned()
    trap("")
    lab.sh(f"rm {folder}/filler")
    eventually(lambda: lab.read(DROP_IN) == lab.read("/run/old") and not lab.is_cordoned(), 90, pause=1)
    eventually(lab.is_healthy)
    lab.tare("rollback", "--original")


def test_the_limits_of_an_enforced_reservation_go_with_it(lab):
    def limits():
        files = "daemons.slice/memory.max daemons.slice/pids.max"
        files += " memory/daemons.slice/memory.limit_in_bytes pids/daemons.slice/pids.max"
        return lab.sh(f"cd /sys/fs/cgroup; cat {files} 2>/dev/null || true").split()

    lab.write(
        "/etc/systemd/system/daemons.slice",
        "[Unit]\nDefaultDependencies=no\n[Slice]\nTasksMax=5000\nMemoryAccounting=yes\n",
    )
    lab.sh("""systemctl start daemons.slice; cd /sys/fs/cgroup
        if [ -f cgroup.controllers ]; then mkdir -p daemons.slice
        else for each in */; do mkdir -p $each/daemons.slice || true; done; fi""")
    enforced = (
        "enforceNodeAllocatable: [pods, system-reserved]\nsystemReservedCgroup: /daemons\nsystemReserved: {cpu: 100m}\n"
    )
    lab.write(MAIN_FILE, lab.read(MAIN_FILE) + enforced)
    lab.restart_kubelet()
    before = limits()
    lab.tare("apply")
    assert limits()[1] == "1000" and before[1] == "5000"
    lab.tare("rollback", "--original")
    assert limits() == before
