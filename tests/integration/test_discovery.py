"""Each way in which systemd, k3s, RKE2, k0s and MicroK8s give the kubelet its flags, on file trees."""

import shutil

import pytest

from harness.hosts import Host
from harness.tools import MI, tare, tare_json

MAIN = "/var/lib/kubelet/config.yaml"
UNITS = "/etc/systemd/system"
OWN = f"{UNITS}/kubelet.service.d/20-own.conf"
HEAD = "apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\n"
FLAG = "--kube-reserved=cpu=250m"
ARG = "kubelet-arg: [kube-reserved=cpu=250m]\n"
WRONG = "kubelet-arg: [kube-reserved=cpu=1]\n"
K3S = "/etc/rancher/k3s/config.yaml"
K3S_ENV = f"{UNITS}/k3s-agent.service.env"
K3S_UNIT = f"{UNITS}/k3s-agent.service.d/own.conf"


def make(folder, layout, files):
    host = Host(folder, layout)
    host.write("/etc/hostname", "# set by the installer\nWorker-1.example\n")
    for name, text in files.items():
        host.write(name, text)
    return host


def status(host):
    return tare_json("status", host.flag)


def reserved_cpu(host):
    return status(host)["current"]["kubeReserved"]["cpuMillis"]


def start(command):
    return f"[Service]\nExecStart=\nExecStart={command}\n"


def extra(text):
    return f"[Service]\nEnvironment=KUBELET_EXTRA_ARGS={text}\n"


@pytest.mark.parametrize(
    "files",
    [
        {
            OWN: start("/usr/bin/kubelet --config=%E/%N/%l-%%.yaml"),
            "/etc/kubelet/Worker-1-%.yaml": HEAD + "kubeReserved: {cpu: 250m}",
        },
        {OWN: "[Service]\nEnvironmentFile=/etc/%p/%H\n", "/etc/kubelet/Worker-1.example": f"KUBELET_EXTRA_ARGS={FLAG}"},
        {OWN: "[Service]\nEnvironmentFile=-/etc/flags/*.env\n", "/etc/flags/a.env": f"KUBELET_EXTRA_ARGS={FLAG}"},
        {OWN: extra(rf"--v=2\x20{FLAG}")},
        {OWN: "\ufeff" + extra(FLAG).replace("\n", "\r\n")},
        {OWN: start(f"-@/usr/bin/kubelet --kube-reserved=cpu=1 {FLAG} \\\n\n--kube-reserved=cpu=1")},
        {OWN: start(f":kubelet {FLAG} $A") + "Environment=A=--kube-reserved=cpu=1\n"},
        {OWN: start(f"kubelet {FLAG} $A") + "UnsetEnvironment=A\nEnvironment=A=--kube-reserved=cpu=1\n"},
        {OWN: start("/usr/bin/nice -n -5 /usr/bin/kubelet '--kube_reserved' 'memory=1Gi, cpu=250m'")},
        {OWN: start("/bin/sh -c 'exec kubelet $$A'") + f"Environment=A={FLAG}\n"},
        {f"{UNITS}/service.d/all.conf": extra(FLAG)},
        {f"{UNITS}/service.d/20-own.conf": extra("--kube-reserved=cpu=1"), OWN: extra(FLAG)},
        {"/run/systemd/generator/kubelet.service.d/made.conf": extra(FLAG)},
        {"/etc/systemd/system.conf": f"[Manager]\nDefaultEnvironment=KUBELET_EXTRA_ARGS={FLAG}\n"},
        {MAIN: HEAD + "kubeReserved: {cpu: '1'}\nkubeReserved: {cpu: '2', cpu: 250m}\n---\n[\n"},
    ],
)
def test_a_unit_is_read_as_systemd_reads_it(tmp_path, files):
    assert reserved_cpu(make(tmp_path, "kubeadm", files)) == 250


@pytest.mark.parametrize(
    ("layout", "files"),
    [
        (
            "k3s",
            {
                K3S_ENV: "K3S_CONFIG_FILE='/srv/k3s'",
                "/srv/k3s": ARG,
                K3S: WRONG,
                K3S_UNIT: start(f"k3s agent -c {K3S}"),
            },
        ),
        ("k3s", {"/etc/default/k3s-agent": "K3S_CONFIG_FILE=/srv/k3s", "/srv/k3s.d/A.YML": ARG}),
        ("k3s", {K3S_UNIT: start(f"k3s agent -c /srv/k3s --config {K3S}"), "/srv/k3s": ARG, K3S: WRONG}),
        ("k3s", {K3S_UNIT: start("/bin/sh -c 'k3s agent -kubelet-arg kube-reserved=cpu=250m'"), K3S: WRONG}),
        ("k3s", {K3S: "kubelet-arg: system-reserved=cpu=1\n" + ARG, K3S + ".d/a.yaml": "kubelet-arg+: max-pods=9\n"}),
        ("k3s", {K3S: "kubelet-arg: [--kube-reserved+=cpu=250m, kube-reserved-=cpu=1]\n"}),
        (
            "k3s",
            {f"{UNITS}/k3s-.service.d/own.conf": "[Service]\nEnvironment=K3S_CONFIG_FILE=/srv/k3s\n", "/srv/k3s": ARG},
        ),
        ("k3s", {K3S_UNIT: start("/opt/k3s-arm64 agent --kubelet-arg=kube-reserved=cpu=250m")}),
        ("rke2", {"/etc/sysconfig/rke2-agent": "RKE2_CONFIG_FILE=/srv/rke2", "/srv/rke2": ARG}),
    ],
)
def test_a_kubelet_arg_is_found_wherever_it_is_given_and_is_not_overridden(tmp_path, layout, files):
    host = make(tmp_path, layout, files)
    current = status(host)["current"]
    assert (current["kubeReserved"]["cpuMillis"], current["systemReserved"]["cpuMillis"]) == (250, 0)
    assert "tare export k3s" in tare("apply", host.flag, status=3).stderr


@pytest.mark.parametrize(
    "files",
    [
        {K3S_ENV: "K3S_DATA_DIR=/data"},
        {K3S_ENV: "K3S_DATA_DIR=/other", K3S: "data-dir: /data"},
        {K3S_UNIT: start("k3s agent -d data"), K3S: "data-dir: /other"},
    ],
)
def test_the_drop_in_goes_to_the_data_folder_of_k3s(tmp_path, files):
    host = make(tmp_path, "k3s", files)
    shutil.copytree(host / "/var/lib/rancher/k3s", host / "/data")
    assert "changed /data/agent/etc/kubelet.conf.d/90-tare.conf;" in tare("apply", host.flag).stdout


@pytest.mark.parametrize(
    ("files", "name"),
    [
        ({}, "worker-1.example"),
        ({K3S_ENV: "K3S_NODE_NAME=Edge"}, "edge"),
        ({K3S: "node-name: 42\nwith-node-id: yes", "/etc/rancher/node/id": "c0ffee\n"}, "42-c0ffee"),
        ({K3S_UNIT: start("k3s agent --node-name %l")}, "worker-1"),
    ],
)
def test_the_nodes_name(tmp_path, files, name):
    host = make(tmp_path, "k3s", files)
    host.run_kubelet("agent", name="k3s-agent", unit="k3s-agent.service")
    assert status(host)["kubelet"]["node"] == name


@pytest.mark.parametrize(
    ("layout", "files", "cause"),
    [
        ("k0s", {}, "k0s writes /run/k0s/kubelet/config.yaml afresh"),
        ("microk8s", {}, "/var/snap/microk8s/current/args/kubelet"),
        ("k3s", {K3S_ENV: "K3S_CONFIG_FILE=https://example.com/k3s"}, "https://example.com/k3s, cannot be read"),
        ("k3s", {K3S_UNIT: start("/opt/start.sh")}, "cannot be seen"),
        ("kubeadm", {OWN: start("/opt/run-kubelet"), "/opt/run-kubelet": f"kubelet \\\n {FLAG}"}, "/opt/run-kubelet"),
        ("kubeadm", {OWN: extra("--config=/run/k.yaml"), "/run/k.yaml": HEAD}, "lost at the next boot"),
    ],
)
def test_a_write_that_might_not_take_effect_or_last_is_refused(tmp_path, layout, files, cause):
    host = make(tmp_path, layout, files)
    before = host.files()
    complaint = tare("apply", host.flag, "--force", status=3).stderr
    assert cause in complaint and "`tare export" in complaint and host.files() == before


def test_the_hook_may_write_below_run(tmp_path):
    host = make(tmp_path, "kubeadm", {OWN: extra("--config=/run/k.yaml"), "/run/k.yaml": HEAD})
    assert "changed /run/k.yaml" in tare("apply", host.flag, "--no-restart", "--hook").stdout


def test_k3s_before_drop_ins_has_its_thresholds_in_a_flag(tmp_path):
    host = make(tmp_path, "k3s", {"/var/lib/rancher/k3s/agent/kubelet.kubeconfig": ""})
    shutil.rmtree(host / "/var/lib/rancher/k3s/agent/etc")
    assert {each["value"] for each in status(host)["settings"]} == {"5%"}
    assert "tare export k3s" in tare("apply", host.flag, status=3).stderr


@pytest.mark.parametrize(
    ("layout", "program", "unit", "arguments"),
    [
        ("k0s", "kubelet", "k0sworker.service", ["--config=/run/k0s/kubelet/config.yaml", FLAG]),
        (
            "microk8s",
            "kubelite",
            "snap.microk8s.daemon-kubelite.service",
            ["--kubelet-args-file=/var/snap/microk8s/7000/args/kubelet"],
        ),
    ],
)
def test_k0s_and_microk8s_are_read_stopped_and_running(tmp_path, layout, program, unit, arguments):
    host = Host(tmp_path, layout)
    stopped = status(host)
    host.run_kubelet(*arguments, name=program, unit=unit)
    running = status(host)
    assert running["kubelet"]["running"] and running["kubelet"]["unit"] == stopped["kubelet"]["unit"] == unit
    assert running["current"] == stopped["current"] and reserved_cpu(host) == 250 and running["state"] == "Blocked"


def test_k0s_can_be_given_a_drop_in_folder(tmp_path):
    unit = start("/usr/local/bin/k0s worker --kubelet-extra-args=--config-dir=/etc/kubelet.d")
    host = make(tmp_path, "k0s", {f"{UNITS}/k0sworker.service.d/own.conf": unit})
    assert "changed /etc/kubelet.d/90-tare.conf" in tare("apply", host.flag).stdout


def test_the_running_kubelet_of_rke2_shows_where_a_flag_comes_from(tmp_path):
    host = make(tmp_path, "rke2", {"/etc/rancher/rke2/config.yaml": ARG})
    host.run_kubelet("--config-dir=/var/lib/rancher/rke2/agent/etc/kubelet.conf.d", FLAG, unit="rke2-agent.service")
    assert "kubelet-arg in /etc/rancher/rke2/config.yaml" in status(host)["message"]


@pytest.mark.parametrize(
    ("cgroup", "environment", "unit"),
    [
        ("/system.slice/containerd.service", "INVOCATION_ID=abc\0", "kubelet.service"),
        ("/podruntime.slice", "", "kubelet.service"),
        ("/podruntime.slice", "TERM=xterm\0", ""),
        ("/user.slice/session-1.scope", "", ""),
    ],
)
def test_the_unit_of_a_kubelet_in_another_cgroup(tmp_path, cgroup, environment, unit):
    host = make(tmp_path, "kubeadm", {OWN: start(f"/usr/bin/kubelet --config={MAIN}")})
    host.run_kubelet(f"--config={MAIN}")
    host.write("/proc/700/cgroup", f"0::{cgroup}\n")
    host.write("/proc/700/environ", environment)
    (host / "/run/systemd/units").mkdir(parents=True)
    for name, run in [("containerd", "def"), ("kubelet", "abc")]:
        (host / f"/run/systemd/units/invocation:{name}.service").symlink_to(run)
    assert status(host)["kubelet"]["unit"] == unit


@pytest.mark.parametrize("pods", ["a_b.slice/a_b-c.slice/a_b-c-kubepods.slice", "a-b/c/kubepods"])
def test_pods_under_a_cgroup_root_are_counted_beside_an_earlier_cgroup(tmp_path, pods):
    host = make(tmp_path, "kubeadm", {MAIN: HEAD + "cgroupRoot: /a-b/c\n"})
    host.run_kubelet(f"--config={MAIN}")
    host.set_cgroup("kubepods.slice", 0)
    host.set_cgroup(pods, 15 << 30)
    assert "pods use 15Gi" in tare("apply", host.flag, "--no-restart", status=3).stderr


def test_other_settings_that_decide_allocatable(tmp_path):
    files = {
        OWN: extra("--experimental-allocatable-ignore-eviction"),
        MAIN: HEAD + "podsPerCore: 5\nlocalStorageCapacityIsolation: false\n",
    }
    allocatable = tare_json("plan", make(tmp_path, "kubeadm", files).flag, "--policy=eks")["allocatable"]
    assert allocatable["memoryBytes"] == (16384 - 255 - 11 * 20) * MI and allocatable.get("storageBytes") is None
