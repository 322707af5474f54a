"""`tare check` on file trees, for the causes that the lab cannot show."""

import json
import os
import time

import pytest

from harness.cluster import make_certificate
from harness.hosts import Host
from harness.tools import run, tare

MAIN = "/var/lib/kubelet/config.yaml"
FLAGS = "/var/lib/kubelet/kubeadm-flags.env"
UNIT = "/etc/systemd/system/kubelet.service.d/20-own.conf"
CLIENT = "/var/lib/kubelet/pki/client"


def kubeconfig(user):
    entries = {"cluster": {"server": "https://127.0.0.1:1"}, "user": user, "context": {"cluster": "x", "user": "x"}}
    return json.dumps(
        {"current-context": "x"} | {f"{kind}s": [{"name": "x", kind: value}] for kind, value in entries.items()}
    )


@pytest.fixture
def host(tmp_path):
    machine = Host(tmp_path, "kubeadm")
    machine.write(
        "/etc/kubernetes/kubelet.conf",
        kubeconfig({"client-certificate": CLIENT + ".crt", "client-key": CLIENT + ".key"}),
    )
    (machine / CLIENT).parent.mkdir()
    make_certificate(machine / CLIENT, "/CN=node")
    return machine


def start(host, *flags):
    """Runs a kubelet on the files as they are now."""
    host.write(FLAGS, f'KUBELET_KUBEADM_ARGS="{" ".join(flags)}"\n')
    host.run_kubelet("--kubeconfig=/etc/kubernetes/kubelet.conf", f"--config={MAIN}", *flags)
    host.has_run_for(100)
    for each in host.root.rglob("*"):
        os.utime(each, (time.time() - 200,) * 2)


def findings(host):
    """But for the pods, which no API server tells of here."""
    before = host.files()
    answer = json.loads(tare("check", host.flag, "-o", "json", status=3).stdout)
    assert host.files() == before and not answer["safe"]
    return "".join(
        f"{each['reason']}: {each['message']}\n" for each in answer["findings"] if each["reason"] != "PodsUnknown"
    )


@pytest.mark.parametrize(
    ("flags", "files", "cause"),
    [
        ([], {}, ""),
        ([], {"/proc/swaps": "Filename Type\n/swap file\n"}, "swap is on (/swap)"),
        (["--fail-swap-on=false"], {"/proc/swaps": "Filename Type\n/swap file\n"}, ""),
        (["--protect-kernel-defaults"], {"/proc/sys/vm/overcommit_memory": "0"}, "vm.overcommit_memory is 0"),
        ([], {"/proc/sys/vm/overcommit_memory": "0"}, ""),
        (["--cgroup-root=/a-b/c"], {"/sys/fs/cgroup/cgroup.controllers": "cpu"}, "/a_b.slice/a_b-c.slice is missing"),
        (
            ["--enforce-node-allocatable=kube-reserved-compressible", "--kube-reserved-cgroup=/runtime"],
            {
                "/sys/fs/cgroup/cgroup.controllers": "cpu cpuset",
                "/sys/fs/cgroup/runtime.slice/cgroup.controllers": "cpu",
            },
            "/runtime.slice is missing for cpuset",
        ),
        ([], {"/sys/fs/cgroup/memory/tasks": "", "/sys/fs/cgroup/cpu/tasks": ""}, "missing for cpuacct, cpuset"),
        (["--reserved-cpus=3-4"], {}, "not all of those CPUs are online"),
        ([], {"/var/lib/kubelet/memory_manager_state": '{"policyName": "Static"}'}, 'under the policy "Static"'),
        ([], {"/var/lib/kubelet/dra_manager_state": ""}, "dra_manager_state is damaged"),
        ([], {CLIENT + ".key": "damaged"}, "no private key"),
        (["--tls-cert-file=/etc/kubernetes/a.crt"], {}, "a.crt, is missing"),
        (["--client-ca-file=/etc/kubernetes/ca.crt"], {"/etc/kubernetes/ca.crt": ""}, "holds no certificate"),
        ([], {UNIT: "[Service]\nEnvironmentFile=/etc/default/gone\n"}, "/etc/default/gone, is missing"),
        (
            [],
            {UNIT: "[Service]\nExecStartPre=-/etc/gone\nExecStartPre=+/etc/prepare now\n"},
            "/etc/prepare, is missing",
        ),
    ],
)
def test_what_a_kubelet_needs_only_at_its_start(host, flags, files, cause):
    for name, text in files.items():
        host.write(name, text)
    start(host, *flags)
    found = findings(host)
    assert cause in found and found.count("\n") == found.count("KubeletWouldNotStart") == bool(cause)


def test_a_controller_that_is_not_mounted_needs_no_cgroup(host):
    for controller in ("cpu", "cpuacct", "cpuset", "memory"):
        host.write(f"/sys/fs/cgroup/{controller}/runtime.slice/tasks", "")
    (host / "/sys/fs/cgroup/hugetlb").mkdir()
    start(host, "--enforce-node-allocatable=kube-reserved-compressible", "--kube-reserved-cgroup=/runtime")
    assert findings(host) == ""
    host.write("/sys/fs/cgroup/hugetlb/tasks", "")
    assert "/runtime.slice is missing for hugetlb" in findings(host)


def test_an_expired_certificate_needs_a_bootstrap_kubeconfig(host):
    stem = host / CLIENT
    run("openssl", "x509", "-in", f"{stem}.crt", "-key", f"{stem}.key", "-days", "0", "-out", f"{stem}.crt")
    start(host, "--bootstrap-kubeconfig=/etc/kubernetes/bootstrap.conf")
    assert "has expired" in findings(host)
    host.write("/etc/kubernetes/bootstrap.conf", kubeconfig({"token": "x"}))
    assert findings(host) == ""


def test_a_file_that_cannot_be_parsed_is_a_finding(host):
    start(host)
    host.append(MAIN, "oops: [\n")
    assert f"BrokenConfiguration: {MAIN}" in findings(host)


def test_a_changed_flag_is_named_whatever_the_files_times_say(host):
    start(host)
    host.run_kubelet("--kubeconfig=/etc/kubernetes/kubelet.conf", f"--config={MAIN}", "--max-pods=9")
    assert "PendingEdits" in findings(host) and "the flag --max-pods" in findings(host)


@pytest.mark.parametrize("flags", [[], ["--kube-reserved=cpu=1m"]], ids=["main file", "environment file"])
def test_our_own_write_hides_nobody_elses(host, flags):
    start(host, *flags)
    tare("apply", host.flag, "--no-restart", "--force")
    host.write(MAIN, "# the same\r\n" + (host / MAIN).read_text())
    assert findings(host) == ""
    host.append(MAIN, "maxPods: 9\n")
    tare("apply", host.flag, "--no-restart", "--force", "--policy=ack")
    assert f"{MAIN} (changed)" in findings(host)


def test_a_machine_with_no_kubelet_is_not_called_safe(host):
    run("rm", "-r", host / "/usr", host / "/var")
    assert findings(host).startswith("NoKubelet")


def test_an_edited_script_that_starts_the_kubelet_is_named(host):
    host.write(UNIT, "[Service]\nExecStart=\nExecStart=/bin/sh /etc/start-kubelet.sh\n")
    host.write("/etc/start-kubelet.sh", "exec kubelet\n")
    start(host)
    assert findings(host) == ""
    host.append("/etc/start-kubelet.sh", "--unknown\n")
    assert "/etc/start-kubelet.sh (written since" in findings(host)
