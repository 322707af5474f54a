"""Unusual units, flags and files, which Tare must read as the real systemd and kubelet do."""

import json

import pytest
import yaml

from harness import objects
from harness.lab import MAIN_FILE
from harness.tools import MI, eventually

HEAD = "apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\n"
THEIRS = "/etc/kubernetes/kubelet.conf.d/50-theirs.conf"
FLAGS = "/etc/default/kubelet"
UNITS = "/etc/systemd/system"
UNIT = f"{UNITS}/kubelet.service.d/50-own.conf"
FOLDER = "--config-dir=/etc/kubernetes/kubelet.conf.d"


@pytest.fixture
def start(lab):
    """Restarts the kubelet with text added to some files, and takes that out after the test."""
    before = {}

    def with_more(additions):
        for file, text in additions.items():
            before[file] = lab.read(file) if lab.exists(file) else None
            lab.write(file, text(before[file]) if callable(text) else (before[file] or "") + text)
        lab.restart_kubelet()

    yield with_more
    lab.tare("rollback", "--original", "--no-restart", "--force")
    for file, text in before.items():
        lab.run("rm", file) if text is None else lab.write(file, text)


def status(lab):
    return json.loads(lab.tare("status", "-o", "json").stdout)


def as_json_with(more):
    return lambda text: json.dumps(yaml.safe_load(text), indent="\t")[:-1] + f", {more}}}"


def reserving(memory):
    return f"kubeReserved: {{memory: {memory}Mi}}\n"


def with_start(more):
    return {f"{UNITS}/kubelet.service": lambda text: text.replace("$KUBELET_EXTRA_ARGS", f"$KUBELET_EXTRA_ARGS {more}")}


# Each reserves another amount of memory, so that no Node status of the case before can pass for it.
CASES = {
    "a key twice": {MAIN_FILE: "kubeReserved: {cpu: 100m}\n" + reserving(501)},
    "a key twice, with no drop-in folder": {
        MAIN_FILE: "kubeReserved: {cpu: 100m}\n" + reserving(502) + "---\nnot: [read\n",
        FLAGS: "KUBELET_EXTRA_ARGS=\n",
    },
    "a key twice in JSON": {
        MAIN_FILE: as_json_with('"kubeReserved": {"cpu": "100m"}, "kubeReserved": {"memory": "503Mi"}'),
        FLAGS: "KUBELET_EXTRA_ARGS=\n",
    },
    "names in the wrong case": {
        MAIN_FILE: "SystemReserved: {memory: 1Gi}\n",
        THEIRS: HEAD + "KubeReserved: {memory: 505Mi}\nMaxPods: 9\npodspercore: 0x10\n",
    },
    "pods by the core": {MAIN_FILE: reserving(506) + "podsPerCore: 1\n"},
    "thresholds left out of allocatable": {
        MAIN_FILE: reserving(507),
        FLAGS: f"KUBELET_EXTRA_ARGS={FOLDER} --experimental_allocatable_ignore_eviction\n",
    },
    "specifiers and escapes": with_start(r"--hostname-override=%H --config\x2ddir=%E/%N.d")
    | {"/etc/kubelet.d/50.conf": HEAD + reserving(508)},
    "environment files by a pattern, for every service": {
        f"{UNITS}/service.d/10-all.conf": "[Service]\nEnvironmentFile=-/etc/flags/%p.*\n",
        "/etc/flags/kubelet.env": "KUBELET_EXTRA_ARGS=--kube-reserved=memory=1Gi\nMORE=--kube-reserved=memory=509Mi\n",
        UNIT: "[Service]\nUnsetEnvironment=KUBELET_EXTRA_ARGS\n",
    }
    | with_start("$MORE"),
    "systemd's default environment": with_start("$MORE")
    | {
        "/etc/systemd/system.conf.d/more.conf": "[Manager]\nDefaultEnvironment=MORE=--max-pods=33\n",
        MAIN_FILE: reserving(510),
    },
    "a drop-in folder that is a link": {
        UNIT: "[Service]\nExecStartPre=/bin/ln -sfn kubelet.conf.d /etc/kubernetes/link\n",
        FLAGS: "KUBELET_EXTRA_ARGS=--config-dir=/etc/kubernetes/link\n",
        THEIRS: HEAD + "systemReserved: {memory: 1Gi}\n",
        MAIN_FILE: reserving(511),
    },
}


@pytest.mark.parametrize("case", CASES)
def test_it_reads_what_the_kubelet_reads_and_its_write_takes_effect(lab, start, case):
    start(CASES[case])

    def agrees():
        found = status(lab)["current"]["allocatable"]
        assert lab.allocatable() == {key: value for key, value in found.items() if key != "pids"}
        return True

    eventually(agrees, 15)
    assert status(lab)["kubelet"]["unit"] == "kubelet.service"
    pods = lab.ask("/api/v1/nodes/lab")["status"]["capacity"]["pods"]
    assert lab.plan("--policy=eks") == lab.plan("--policy=eks", f"--max-pods={pods}")
    lab.tare("apply")
    assert lab.has_plan()


def test_a_key_twice_in_a_drop_in_stops_a_kubelet_and_is_found_before(lab, start):
    start({THEIRS: HEAD + reserving(512)})
    lab.write(THEIRS, HEAD + reserving(512) + reserving(512))
    assert "a second time on line 4" in lab.tare("check", "--accept-pending-edits", status=3).stdout
    lab.sh("systemctl restart kubelet")
    eventually(lambda: "already set" in (lab.folder / "kubelet.log").read_text())
    lab.write(THEIRS, HEAD)


def test_a_kubelet_that_has_left_its_units_cgroup_is_restarted_by_that_unit(lab, start):
    start({MAIN_FILE: "kubeletCgroups: /systemd/system.slice\n", UNIT: "[Service]\nCPUAccounting=yes\n"})
    eventually(lambda: "kubelet.service" not in lab.read(f"/proc/{lab.kubelet_pid()}/cgroup"))
    lab.tare("apply")
    assert lab.has_plan()


def test_a_kubelet_that_no_longer_isolates_storage(lab, start):
    start({MAIN_FILE: "localStorageCapacityIsolation: n\n"})
    lab.tare("apply", "--policy=eks")
    planned = lab.plan("--policy=eks")["allocatable"]
    assert lab.allocatable()["memoryBytes"] == planned["memoryBytes"] and planned.get("storageBytes") is None


def test_pods_under_another_cgroup_root_are_counted(lab, start):
    lab.make_slice("tenants.slice")
    start({MAIN_FILE: "cgroupRoot: /tenants\n"})
    lab.tare("apply")
    pod = objects.pod("hungry", "lab", {"tare.dev/measure": "true"})
    pod["spec"]["containers"][0] |= {"image": "localhost/grow:lab", "command": ["grow", "anon", "300", "300", "0"]}
    lab.apply(pod)
    lab.wait("pod/hungry")
    lab.sh("until kubectl logs hungry | grep -q touched; do sleep .2; done")
    most = lab.plan()["capacity"]["memoryBytes"] - 300 * MI
    greedy = objects.policy(maxReservedPercent=100, kubeReserved={"memory": most})
    assert "pods use" in lab.tare("apply", "--policy", "-", input=json.dumps(greedy), status=3).stderr
    lab.install()
    eventually(lambda: lab.metrics().one("tare_container_memory_bytes", pod="hungry", type="anon") >= 300 * MI)
