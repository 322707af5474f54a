"""`tare audit` on a dump of 5,000 Nodes and 150,000 Pods beside jq, and on a real API server beside kubectl."""

import json
import subprocess
import textwrap
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

from figure import Figure
from harness import dumps
from harness.api import NODES, path
from harness.browser import chromium
from harness.cluster import Cluster
from harness.tools import GI, K8S, MI, TARE

PODS_A_NODE = 30
LIVE_NODES = 200
# Each node's requested memory, in Mi.
SUM = """[.items[] | select(.kind == "Pod") | .spec
    | [.nodeName, ([.containers[].resources.requests.memory | rtrimstr("Mi") | tonumber] | add)]]
    | group_by(.[0]) | map({key: .[0][0], value: (map(.[1]) | add)}) | from_entries"""


@dataclass
class Cost:
    seconds: float
    cpu_seconds: float
    mebibytes: float


def cost_of(output: Path, *command: object) -> Cost:
    times = output.with_suffix(".time")
    with output.open("w") as sink:
        subprocess.run(["/usr/bin/time", "-f", "%e %U %S %M", "-o", times, *map(str, command)], stdout=sink, check=True)
    elapsed, user, system, peak = map(float, times.read_text().split())
    return Cost(elapsed, user + system, peak / 1024)


def full_node(index: int) -> dict[str, Any]:
    """One of 20 pools of 5 sizes, whose MemTotal varies a little. Half of the pools follow no vendor's formula."""
    pool = index % 20
    cpus = 4 << pool % 5
    labels = {f"example.com/label-{i}": f"value-{index % (i + 1)}" for i in range(24)}
    held = (70 + cpus * 5 // 2, 1565 * MI) if pool < 10 else (500, 2 * GI)
    node = dumps.node(
        f"ip-10-0-{index}.region.compute.internal",
        f"pool-{pool}",
        cpus,
        cpus * 4 * GI - (400 + index % 7) * MI,
        *held,
        **labels,
    )
    node["status"]["images"] = [
        {"names": [f"example.com/team/image-{i}@sha256:{i:064x}"], "sizeBytes": GI} for i in range(50)
    ]
    return node


def full_pod(index: int) -> dict[str, Any]:
    """A Deployment's running pod with a sidecar, about as large as kubectl prints one."""
    name, stamp = f"checkout-service-6d4b75cb6d-{index:06}", "2026-01-01T00:00:00Z"
    resources = {"requests": {"cpu": "50m", "memory": f"{100 + index % 128}Mi"}, "limits": {"memory": "512Mi"}}
    image: dict[str, Any] = {"image": "example.com/team/checkout:v1.42.0", "resources": resources}
    mounts: dict[str, Any] = {
        "volumeMounts": [{"name": "token", "mountPath": "/var/run/secrets/token", "readOnly": True}]
    }
    settings: dict[str, Any] = {
        "env": [{"name": f"SETTING_{i}", "value": f"value-{i}"} for i in range(4)],
        "ports": [{"containerPort": 8080, "protocol": "TCP"}],
        "imagePullPolicy": "IfNotPresent",
    }
    running: dict[str, Any] = {
        "containerID": f"containerd://{index:064x}",
        "ready": True,
        "state": {"running": {"startedAt": stamp}},
    }
    conditions = ["PodReadyToStartContainers", "Initialized", "Ready", "ContainersReady", "PodScheduled"]
    pod = dumps.pod(name, f"ip-10-0-{index // PODS_A_NODE}.region.compute.internal")
    pod["metadata"] |= {
        "namespace": "default",
        "labels": {f"app.kubernetes.io/{key}": "checkout" for key in ("name", "instance", "component", "part-of")},
        "ownerReferences": [{"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": name[:-7], "uid": f"{index:036}"}],
    }
    pod["spec"] |= {
        "containers": [{"name": each, **image, **mounts, **settings} for each in ("main", "proxy")],
        "volumes": [{"name": "token", "projected": {"sources": [{"configMap": {"name": "kube-root-ca.crt"}}]}}],
        "tolerations": [
            {"key": f"node.kubernetes.io/{key}", "operator": "Exists"} for key in ("not-ready", "unreachable")
        ],
    }
    pod["status"] = {
        "phase": "Running",
        "conditions": [{"type": each, "status": "True", "lastTransitionTime": stamp} for each in conditions],
        "containerStatuses": [
            {"name": each, "allocatedResources": resources["requests"], **image, **running}
            for each in ("main", "proxy")
        ],
    }
    return pod


def as_item(item: dict[str, Any]) -> str:
    return textwrap.indent(json.dumps(item, indent=4, sort_keys=True), " " * 8)


def pod_items(count: int) -> Iterator[str]:
    """Python takes minutes to indent so many, so these are copies of a few, with other names and nodes."""
    texts = [as_item(full_pod(index)) for index in range(128)]
    for index in range(count):
        first = index % len(texts)
        text = texts[first].replace(f"-{first:06}", f"-{index:06}")
        yield text.replace(f"-{first // PODS_A_NODE}.region", f"-{index // PODS_A_NODE}.region")


def write_dump(file: Path, nodes: int) -> None:
    with file.open("w") as out:
        out.write('{\n    "apiVersion": "v1",\n    "items": [')
        for i, item in enumerate(chain(map(as_item, map(full_node, range(nodes))), pod_items(nodes * PODS_A_NODE))):
            out.write((",\n" if i else "\n") + item)
        out.write('\n    ],\n    "kind": "List"\n}\n')


def on_a_dump(folder: Path) -> Iterator[Figure]:
    dump = folder / "dump.json"
    write_dump(dump, 5000)
    peer = cost_of(folder / "jq.out", "jq", SUM, dump)
    basis = f"(jq / 3: {peer.cpu_seconds:.1f} s, {peer.mebibytes:.0f} MiB, on {dump.stat().st_size / GI:.2f} GiB)"
    for output in ("table", "json", "csv", "html"):
        ours = cost_of(folder / f"audit.{output}", TARE, "audit", "--from", dump, "-o", output)
        yield Figure(f"5000 nodes, -o {output}: CPU time", ours.cpu_seconds, "s", peer.cpu_seconds / 3, basis)
        yield Figure(f"5000 nodes, -o {output}: peak memory", ours.mebibytes, "MiB", 64)
    nodes = json.loads((folder / "audit.json").read_text())["nodes"]
    assert {n["name"]: n["requested"]["memoryBytes"] // MI for n in nodes} == json.loads(
        (folder / "jq.out").read_text()
    )


def in_a_browser(page: Path) -> Iterator[Figure]:
    with chromium() as browser:
        browser.get(page.as_uri())
        load = browser.execute_script("return performance.getEntriesByType('navigation')[0].duration")
        click = """return Math.max(...[...document.querySelectorAll('#nodes button, #policies input')].map((each) => {
            const began = performance.now();
            each.click();
            document.body.offsetHeight;  // forces the layout
            return performance.now() - began;
        }))"""
        yield Figure("that page in Chromium: load", load, "ms", 2500, "(a good Largest Contentful Paint)")
        yield Figure(
            "slowest sort or switch", browser.execute_script(click), "ms", 200, "(a good Interaction to Next Paint)"
        )


def on_a_cluster(folder: Path) -> Iterator[Figure]:
    with Cluster(folder) as cluster, ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda i: cluster.api.create(NODES, full_node(i)), range(LIVE_NODES)))
        list(
            pool.map(
                lambda i: len(cluster.api.create(path("default", "pods"), full_pod(i))), range(LIVE_NODES * PODS_A_NODE)
            )
        )
        flag = f"--kubeconfig={cluster.kubeconfig}"
        kubectl = [K8S / "kubectl", flag, f"--cache-dir={folder}/cache", "get", "nodes,pods", "-A", "-o", "json"]
        runs = [[cost_of(folder / "live.out", *each) for each in (kubectl, [TARE, "audit", flag])] for _ in range(3)]
    peer, ours = (min((run[i] for run in runs), key=lambda cost: cost.seconds) for i in range(2))
    what = f"live, {LIVE_NODES} nodes, best of 3"
    yield Figure(f"{what}: time", ours.seconds, "s", peer.seconds, "(kubectl)")
    yield Figure(f"{what}: CPU time", ours.cpu_seconds, "s", peer.cpu_seconds, "(kubectl)")
    yield Figure(f"{what}: peak memory", ours.mebibytes, "MiB", peer.mebibytes, "(kubectl)")


def measure(folder: Path) -> Iterator[Figure]:
    yield from on_a_dump(folder)
    yield from in_a_browser(folder / "audit.html")
    yield from on_a_cluster(folder)
