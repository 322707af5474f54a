"""The VM of tests/lab/cgroup2-vm as a node: the top of its cgroup tree is a whole machine's."""

import json
import os
from pathlib import Path

from .process import Metrics, Process, fetch
from .tools import BIN, DEBIAN, eventually, run

TOP = Path("/sys/fs/cgroup")
DISK = Path("/mnt/disk")
AGENT_PORT = 9471
ADDRESS = "10.88.0.1"
KUBELET, RUNTIME = "system.slice/kubelet.service", "system.slice/containerd.service"


def meminfo():
    lines = map(str.split, Path("/proc/meminfo").read_text().splitlines())
    return {words[0].rstrip(":"): int(words[1]) * 1024 for words in lines}


def write(name, content):
    (DISK / name).parent.mkdir(exist_ok=True)
    (DISK / name).write_text(content if isinstance(content, str) else json.dumps(content))
    return DISK / name


def start_in(cgroup, name, *command, **options):
    assert os.environ.get("IN_CGROUP2_VM"), "this takes a machine over, so it runs only in the VM"
    folder = TOP / cgroup
    folder.mkdir(parents=True, exist_ok=True)
    for parent in reversed(Path(cgroup).parents):
        (TOP / parent / "cgroup.subtree_control").write_text("+memory +pids +cpu")
    enter = f'echo $$ >{folder}/cgroup.procs && exec "$@"'
    return Process(DISK / f"{name}.log", "sh", "-c", enter, name, *command, **options)


def start_runtime(archive, image):
    """The containerd of PATH, with one image, which serves for sandboxes too."""
    config = f'version = 2\n[plugins."io.containerd.grpc.v1.cri"]\nsandbox_image = "{image}"\n'
    flags = [f"--config={write('containerd.toml', config)}", f"--root={DISK}/images"]
    runtime = start_in(RUNTIME, "containerd", "containerd", *flags)
    eventually(lambda: run(DEBIAN / "ctr", "-n", "k8s.io", "images", "import", archive), pause=5)
    run("ip", "address", "add", ADDRESS, "dev", "lo")
    return runtime


def start_kubelet(**settings):
    """The kubelet of PATH, with no API server."""
    config = {
        "apiVersion": "kubelet.config.k8s.io/v1beta1",
        "kind": "KubeletConfiguration",
        "authentication": {"webhook": {"enabled": False}},
        "authorization": {"mode": "AlwaysAllow"},
        "address": "127.0.0.1",
        "staticPodPath": f"{DISK}/pods",
        "resolvConf": "",
        "makeIPTablesUtilChains": False,
    }
    flags = [f"--root-dir={DISK}/state", "--hostname-override=vm", f"--node-ip={ADDRESS}"]
    return start_in(KUBELET, "kubelet", "kubelet", f"--config={write('kubelet.json', config | settings)}", *flags)


def add_static_pod(pod):
    del pod["spec"]["nodeName"]
    pod["spec"]["hostNetwork"] = True
    write(f"pods/{pod['metadata']['name']}.json", pod)


def start_agent(cgroup, interval="1s"):
    """With no API server it still measures."""
    nowhere = {
        "current-context": "a",
        "contexts": [{"name": "a", "context": {"cluster": "a"}}],
        "clusters": [{"name": "a", "cluster": {"server": "http://127.0.0.1:1"}}],
    }
    kubeconfig = write("kubeconfig", nowhere)
    flags = ["--node-name=vm", "--observe-only", f"--sample-interval={interval}", f"--kubeconfig={kubeconfig}"]
    agent = start_in(cgroup, "agent", BIN / "tare-agent", *flags, f"--listen=127.0.0.1:{AGENT_PORT}")
    eventually(daemons_memory, 60, pause=1)
    return agent


def daemons_memory():
    return Metrics(fetch(AGENT_PORT, "/metrics")).one("tare_node_daemons_memory_bytes")
