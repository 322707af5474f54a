"""`tare status`, `apply` and `rollback` on the file trees of each kind of node."""

import email
import fcntl
import json
import os
import time

import pytest
import yaml

from harness import objects
from harness.hosts import Host
from harness.tools import GI, MI, ROOT, run, tare, tare_json

MAIN = "/var/lib/kubelet/config.yaml"
WRITTEN = {
    "kubeadm": MAIN,
    "eks": "/etc/kubernetes/kubelet/config.json",
    "eks-drop-in": "/etc/kubernetes/kubelet/config.json.d/90-tare.conf",
    "aks-config-file": "/etc/default/kubeletconfig.json",
    "kind": MAIN,
    "gke": "/home/kubernetes/kubelet-config.yaml",
    "aks": "/etc/default/kubelet",
    "k3s": "/var/lib/rancher/k3s/agent/etc/kubelet.conf.d/90-tare.conf",
    "rke2": "/var/lib/rancher/rke2/agent/etc/kubelet.conf.d/90-tare.conf",
}


@pytest.fixture
def host(tmp_path):
    return Host(tmp_path, "kubeadm")


def settings(host):
    return {each["setting"]: (each["value"], each["setBy"]) for each in tare_json("status", host.flag)["settings"]}


def refused(host, *flags):
    before = host.files()
    complaint = tare("apply", host.flag, *flags, status=3).stderr
    assert host.files() == before
    return complaint


@pytest.mark.parametrize("layout", WRITTEN)
def test_writes_one_file_where_it_takes_effect_and_takes_it_back(layout, tmp_path):
    host = Host(tmp_path, layout)
    original = host.files()
    disk = settings(host)["evictionHard.nodefs.available"][0]
    assert tare_json("status", host.flag)["state"] == "Pending"

    tare("apply", host.flag)
    assert [name for name, text in host.files().items() if original.get(name) != text] == [WRITTEN[layout]]
    status = tare_json("status", host.flag)
    assert status["state"] == "InSync"
    assert status["current"]["allocatable"] == tare_json("plan", host.flag)["allocatable"]
    assert WRITTEN[layout] in settings(host)["kubeReserved.memory"][1]
    assert settings(host)["evictionHard.nodefs.available"][0] == disk

    written = (host / WRITTEN[layout]).stat()
    assert tare_json("apply", host.flag)["result"] == "InSync"
    assert (host / WRITTEN[layout]).stat().st_ino == written.st_ino
    tare("apply", host.flag, "--policy", "ack")
    tare("rollback", host.flag)
    assert tare_json("status", host.flag)["current"] == status["current"]
    tare("rollback", host.flag, "--original")
    assert host.files() == original


def test_json_stays_json(tmp_path):
    host = Host(tmp_path, "eks")
    tare("apply", host.flag)
    config = json.loads((host / WRITTEN["eks"]).read_text())
    assert (config["kubeReserved"]["pid"], config["kubeReserved"]["ephemeral-storage"]) == ("1000", "1Gi")


def test_comments_line_ends_mode_and_links_survive(host):
    text = "\ufeff" + (host / MAIN).read_text().replace("\n", "\r\n")
    host.write("/srv/kubelet.yaml", text)
    (host / "/srv/kubelet.yaml").chmod(0o640)
    (host / MAIN).unlink()
    (host / MAIN).symlink_to("/srv/kubelet.yaml")
    tare("apply", host.flag)
    edited = (host / "/srv/kubelet.yaml").read_bytes().decode()
    assert edited.startswith(text) and edited.count("\n") == edited.count("\r\n")
    assert yaml.safe_load(edited)["evictionHard"]["imagefs.available"] == "15%"
    assert (host / MAIN).is_symlink() and (host / "/srv/kubelet.yaml").stat().st_mode & 0o777 == 0o640


def test_a_dry_run_prints_the_diff_that_apply_makes(host, tmp_path):
    (tmp_path / "copy").write_bytes((host / MAIN).read_bytes())
    diff = tare("apply", host.flag, "--dry-run").stdout
    assert not (host / "/var/lib/tare").exists()
    run("git", "apply", "-", input=diff.replace(MAIN, "a/copy"), cwd=tmp_path)
    tare("apply", host.flag)
    assert (host / MAIN).read_bytes() == (tmp_path / "copy").read_bytes()


def test_a_later_edit_outlives_the_rollback(host):
    original = (host / MAIN).read_text()
    tare("apply", host.flag)
    host.append(MAIN, "maxPods: 50\n")
    tare("rollback", host.flag, "--original")
    assert (host / MAIN).read_text() == original + "maxPods: 50\n"


def test_a_comment_among_our_keys_outlives_later_changes(host):
    tare("apply", host.flag)
    host.write(MAIN, (host / MAIN).read_text().replace("kubeReserved:\n", "kubeReserved:\n  # see the wiki\n"))
    for cpu in ("200m", "300m"):
        tare("apply", host.flag, f"--kube-reserved=cpu={cpu}")
        assert "# see the wiki" in (host / MAIN).read_text() and settings(host)["kubeReserved.cpu"][0] == cpu


def test_a_file_written_afresh_keeps_values_that_happen_to_equal_ours(host):
    theirs = (host / MAIN).read_text() + 'evictionHard: {nodefs.available: 10%}\nsystemReserved: {pid: "1000"}\n'
    tare("apply", host.flag)
    host.write(MAIN, theirs)
    tare("rollback", host.flag, "--original")
    assert (host / MAIN).read_text() == theirs


def test_our_own_drop_in_can_be_replaced_or_removed_when_it_is_damaged(tmp_path):
    host = Host(tmp_path, "k3s")
    original = host.files()
    tare("apply", host.flag)
    for command, expected in [(["apply"], host.files()), (["rollback", "--original"], original)]:
        host.append(WRITTEN["k3s"], "oops: [\n")
        tare(*command, host.flag)
        assert host.files() == expected


def test_it_sees_through_a_wrapper_and_warns_of_a_folder_that_is_not_read(host):
    assert "will not read" in tare("apply", host.flag, "--kubelet-config-dir=/etc/other", "--dry-run").stderr
    start = f'/bin/sh -c "exec kubelet --config={MAIN} --kube-reserved=cpu=1"'
    host.write("/etc/systemd/system/kubelet.service.d/20-own.conf", f"[Service]\nExecStart=\nExecStart={start}\n")
    assert "--kube-reserved" in refused(host)


@pytest.mark.parametrize("text", ["", "kind: KubeletConfiguration\napiVersion: v\nkubeReserved: {pid: 1000}\n"])
def test_it_restarts_no_kubelet_into_a_file_that_would_stop_it(tmp_path, text):
    host = Host(tmp_path, "k3s")
    host.run_kubelet("agent", name="k3s-agent", unit="k3s-agent.service")
    host.has_run_for(100)
    host.write(WRITTEN["k3s"].replace("90-tare", "50-theirs"), text)
    assert "50-theirs.conf" in refused(host, "--force")


def test_a_threshold_that_the_disk_is_already_past_is_refused(host):
    host.run_kubelet(f"--config={MAIN}")
    policy = json.dumps(objects.policy(evictionHard={"imagefs.available": "99.999%"}))
    assert (
        "imagefs.available is" in tare("apply", host.flag, "--no-restart", "--policy=-", input=policy, status=3).stderr
    )


def edit_under_the_kubelet(host, name, text):
    host.has_run_for(100)
    host.write(name, text)


@pytest.mark.parametrize("signal", ["memory.available<2Gi", "pid.available<20000"])
def test_a_threshold_that_the_node_is_already_past_is_refused(host, signal):
    host.append(MAIN, 'kubeReserved: {cpu: "1", memory: 6Gi, pid: "30000"}\n')
    host.run_kubelet(f"--config={MAIN}")
    host.set_cgroup("", 15 * GI)
    host.write("/sys/fs/cgroup/pids.current", "110000\n")
    assert signal.split("<")[0] + " is " in refused(host, "--no-restart", f"--eviction-hard={signal}")
    host.set_cgroup("", 10 * GI)
    tare("apply", host.flag, "--no-restart", f"--eviction-hard={signal}")


def test_an_enforced_reservation_stays_above_all_that_the_daemons_are_charged(host):
    def lower_to(amount):
        return "--no-restart", "--force", f"--system-reserved=memory={amount}"

    enforced = (host / MAIN).read_text() + "enforceNodeAllocatable: [pods, system-reserved]\n"
    enforced += "systemReservedCgroup: /system\n"
    host.write(MAIN, enforced + "systemReserved: {memory: 4Gi}\n")
    host.run_kubelet(f"--config={MAIN}")
    host.set_cgroup("system.slice", 900 * MI)
    host.write("/sys/fs/cgroup/system.slice/memory.current", f"{1501 * MI}\n")
    assert "memory use is 1.46Gi" in refused(host, *lower_to("1200Mi"))
    edit_under_the_kubelet(host, MAIN, enforced + "systemReserved: {memory: 1Gi}\n")
    assert "memory use is 1.46Gi" in refused(host, *lower_to("1200Mi"))
    assert "at least 1.61Gi" in refused(host, *lower_to("1600Mi"))
    tare("apply", host.flag, *lower_to("1700Mi"))


@pytest.mark.parametrize("strict", ["true", "false"])
def test_the_cpu_manager_is_not_judged_by_files_that_its_kubelet_never_read(host, strict):
    def reserve(cpu):
        return "--no-restart", "--force", f"--kube-reserved=cpu={cpu}"

    static = f"cpuManagerPolicy: static\ncpuManagerPolicyOptions: {{strict-cpu-reservation: '{strict}'}}\n"
    host.run_kubelet(f"--config={MAIN}")
    host.write("/var/lib/kubelet/cpu_manager_state", '{"defaultCpuSet": "2-3", "entries": {"pod": {"main": "1"}}}')
    edit_under_the_kubelet(host, MAIN, (host / MAIN).read_text() + static + "kubeReserved: {cpu: 1400m}\n")
    assert "from 1 to 2" in refused(host, *reserve("1500m"))
    tare("apply", host.flag, *reserve("100m"))


def test_values_written_with_no_restart_are_not_yet_in_force(host):
    host.run_kubelet(f"--config={MAIN}")
    before = tare_json("status", host.flag)
    tare("apply", host.flag, "--no-restart", "--force")
    after = tare_json("status", host.flag)
    assert (after["state"], after["settings"]) == ("Pending", before["settings"])
    assert after["current"]["allocatable"] == before["current"]["allocatable"] != after["planned"]["allocatable"]
    assert "memory.available 100Mi -> 300Mi" in tare("apply", host.flag, "--no-restart", "--force").stderr


def test_what_k3s_writes_as_it_starts_is_no_edit(tmp_path):
    host = Host(tmp_path, "k3s")
    folder = (host / WRITTEN["k3s"]).parent
    host.run_kubelet("agent", name="k3s-agent", unit="k3s-agent.service")
    host.has_run_for(100)
    for each in host.root.rglob("*"):
        os.utime(each, (time.time() - (90 if folder in (each, each.parent) else 200),) * 2)
    assert tare_json("status", host.flag)["editedSinceStart"] == []
    os.utime(folder)
    assert tare_json("status", host.flag)["editedSinceStart"] == [WRITTEN["k3s"].removesuffix("/90-tare.conf")]


def test_a_rollback_reaches_past_the_same_policy_applied_again(host):
    original = (host / MAIN).read_text()
    tare("apply", host.flag)
    host.write(MAIN, original)
    tare("apply", host.flag)
    tare("rollback", host.flag)
    assert (host / MAIN).read_text() == original and tare_json("status", host.flag)["rolledBack"]
    tare("apply", host.flag)
    assert not tare_json("status", host.flag)["rolledBack"]


def test_a_policy_that_is_already_in_the_files_becomes_the_nodes_own(host):
    tare("apply", host.flag, "--kube-reserved=cpu=200m")
    host.write(MAIN, (host / MAIN).read_text().replace("200m", "300m"))
    assert tare_json("apply", host.flag, "--kube-reserved=cpu=300m")["result"] == "InSync"
    tare("apply", host.flag, "--no-restart", "--hook")
    assert settings(host)["kubeReserved.cpu"][0] == "300m"


def test_the_hook_goes_by_the_cpu_managers_checkpoint_and_by_what_pods_use(host):
    hook = ["--no-restart", "--hook", "--kube-reserved=cpu=1500m"]
    host.append(MAIN, "cpuManagerPolicy: static\ncpuManagerPolicyOptions: {strict-cpu-reservation: 'true'}\n")
    host.append(MAIN, "kubeReserved: {cpu: 80m}\n")
    original = (host / MAIN).read_text()
    tare("apply", host.flag, *hook)
    host.write(MAIN, original)
    host.write("/var/lib/kubelet/cpu_manager_state", '{"defaultCpuSet": "1-3"}')
    assert "from 1 to 2" in refused(host, *hook)
    host.write("/var/lib/kubelet/cpu_manager_state", '{"defaultCpuSet": "2", "entries": {"pod": {"main": "3"}}}')
    host.set_cgroup("kubepods", 15 << 30)
    assert "pods use" in refused(host, *hook)
    host.set_cgroup("kubepods", 1 << 30)
    tare("apply", host.flag, *hook)
    assert settings(host)["kubeReserved.cpu"][0] == "1500m"


def test_a_slightly_different_memory_total_changes_nothing(host):
    tare("apply", host.flag)
    host.write("/proc/meminfo", f"MemTotal: {16 * MI - 40000} kB\n")
    assert tare_json("apply", host.flag)["result"] == "InSync"


def test_names_a_later_drop_in(tmp_path):
    host = Host(tmp_path, "k3s")
    head = "apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\n"
    host.write(WRITTEN["k3s"].replace("90-tare", "zz/late"), head + "kubeReserved: {memory: 1Gi}\n")
    assert "zz/late.conf" in refused(host)


def test_names_a_flag_that_it_cannot_edit(host, tmp_path):
    unit = "/etc/systemd/system/kubelet.service.d/20-own.conf"
    host.write(unit, '[Service]\nEnvironment="KUBELET_EXTRA_ARGS=--system-reserved memory=1Gi"\n')
    assert "--system-reserved" in refused(host) and unit in refused(host, "--force")
    k3s = Host(tmp_path, "k3s")
    k3s.write("/etc/rancher/k3s/config.yaml", "kubelet-arg: [kube-reserved=cpu=1]\n")
    assert "/etc/rancher/k3s/config.yaml" in refused(k3s)


@pytest.mark.parametrize(
    ("setting", "flags", "cause"),
    [
        ("memoryManagerPolicy: Static\nreservedMemory: [{numaNode: 0, limits: {memory: 100Mi}}]", [], "reservedMemory"),
        ("cpuManagerPolicy: static", ["--kube-reserved=cpu=0", "--system-reserved=cpu=0"], "CPU manager"),
        ("", ["--kube-reserved=memory=60%"], "maxReservedPercent"),
        ("kubeReserved: &same {cpu: 1m}\nsystemReserved: *same", [], "cannot be edited safely"),
    ],
)
def test_force_skips_no_validation(host, setting, flags, cause):
    host.append(MAIN, setting + "\n")
    assert cause in refused(host, "--force", *flags)


def test_a_running_kubelet_needs_its_pods_read_and_a_systemd(host):
    host.run_kubelet(f"--config={MAIN}")
    assert "--force" in refused(host, "--no-restart")
    assert "systemd" in refused(host, "--force")
    tare("apply", host.flag, "--no-restart", "--force")


def test_one_change_at_a_time(host):
    host.write("/var/lib/tare/lock", "")
    with (host / "/var/lib/tare/lock").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert "in progress" in refused(host)
        before = host.files()
        tare("apply", host.flag, "--no-restart", "--hook")
        assert host.files() == before


def test_the_hook_follows_a_resize_and_keeps_what_others_did(host):
    def after_a_boot():
        host.write(MAIN, original)
        tare("apply", host.flag, "--no-restart", "--hook")
        return tare_json("status", host.flag)["current"]["allocatable"]

    original = (host / MAIN).read_text()
    assert after_a_boot() == tare_json("plan", host.flag)["allocatable"]
    host.write("/proc/meminfo", f"MemTotal: {64 * MI} kB\n")
    assert after_a_boot() == tare_json("plan", host.flag)["allocatable"]
    tare("apply", host.flag, "--policy", "gke")
    assert after_a_boot() == tare_json("plan", host.flag, "--policy", "gke")["allocatable"]
    tare("rollback", host.flag, "--original")
    after_a_boot()
    assert (host / MAIN).read_text() == original


@pytest.mark.parametrize(("file", "status"), [(MAIN, 2), ("/var/lib/tare/journal.json", 1)])
def test_a_damaged_file_is_named_and_left_alone(host, file, status):
    host.write(file, "{ [")
    assert file in tare("apply", host.flag, status=status).stderr
    assert (host / file).read_text() == "{ ["


def test_a_damaged_journal_stops_no_command_that_only_reads(host):
    planned = tare_json("plan", host.flag)
    host.write("/var/lib/tare/journal.json", "{ [")
    assert tare_json("plan", host.flag) == planned
    for command in ("plan", "compare", "status"):
        assert "journal.json is damaged" in tare(command, host.flag).stderr


@pytest.mark.parametrize("line", ["kubeReserved: {pid: 1000}", "evictionSoft: {memory.available: 5}"])
def test_no_values_are_promised_to_a_kubelet_that_cannot_read_its_file(host, line):
    host.append(MAIN, line + "\n")
    assert "without quotes" in refused(host, "--no-restart", "--policy=eks")
    assert tare_json("status", host.flag, "--policy=eks")["state"] == "Blocked"


def test_the_bootstrap_examples_join_a_cluster_and_put_the_command_where_the_hook_looks():
    folder = ROOT / "deploy/bootstrap"
    part, _ = email.message_from_string((folder / "eks-user-data.mime").read_text()).get_payload()
    assert part.get_content_type() == "application/node.eks.aws"
    cluster = yaml.safe_load(part.get_payload())["spec"]["cluster"]
    assert cluster.keys() == {"name", "apiServerEndpoint", "certificateAuthority", "cidr"}
    flatcar = yaml.safe_load((folder / "flatcar.bu").read_text())
    command, defaults = flatcar["storage"]["files"]
    assert f"TARE_BIN={command['path']}\n" in defaults["contents"]["inline"]
    assert (folder / "20-tare.conf").read_text().endswith(flatcar["systemd"]["units"][0]["dropins"][0]["contents"])
