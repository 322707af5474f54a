"""The reporter on a real API server, with 200 Vald sizings in 200 namespaces, on 100 made-up Nodes."""

import json
import statistics
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from figure import Figure, mebibytes
from harness import objects
from harness.api import NODES, POLICIES, REPORTS, Api
from harness.cluster import Cluster
from harness.fleet import Fleet
from harness.idle import wait_until_idle
from harness.process import Daemon
from harness.tools import eventually
from harness.vald import Vald
from harness.webhook import slow_webhook

SIZINGS = 200
POOLS = 50
POOL_LABEL = "example.com/pool"


def for_each(items: Iterable[int], work: Callable[[int], object]) -> None:
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, items))


def node_name(index: int) -> str:
    return f"ip-10-0-{index}.region.compute.internal"


def pool_of(index: int) -> dict[str, str]:
    """The label of a Node. Each pool has two of the first hundred."""
    return {POOL_LABEL: f"pool-{index // 2}"} if index < 2 * POOLS else {}


def add_vald(api: Api, index: int) -> Vald:
    """Four agents, two gateways and a discoverer on the two Nodes of a pool, and then their sizing."""
    vald = Vald(api, f"search-{index}")
    api.create("/api/v1/namespaces", {"metadata": {"name": vald.space}})
    vald.install()
    first = 2 * (index % POOLS)
    for number, app in enumerate(["vald-agent"] * 4 + ["vald-lb-gateway"] * 2 + ["vald-discoverer"]):
        api.create(vald.path("pods"), objects.pod(f"{app}-{number}", node_name(first + number % 2), {"app": app}))
    pools = {"general": {"nodeSelector": pool_of(first)}}
    vald.size(objects.sizing(pools=pools, config={"resourceRatio": 0.1}))
    return vald


def wait_until_sized(valds: list[Vald], replicas: int = 4) -> None:
    for vald in valds:
        eventually(lambda vald=vald: vald.status()["groups"][0]["current"]["replicas"] == replicas, 600, pause=0.5)


def wait_until_quiet(cluster: Cluster) -> None:
    seen = -1
    while seen != (seen := len(cluster.reporter_writes())):
        time.sleep(5)


def peak_of(reporter: Daemon) -> float:
    reporter.metrics()
    return mebibytes(Path(f"/proc/{reporter.child.pid}/status").read_text(), "VmHWM")


def grant_delay(fleet: Fleet) -> float:
    """From one node's answer to the next node's grant; the median of five."""

    def has_grant(name: str) -> bool:
        return "leave" in fleet.spec(name)

    delays = []
    for _ in range(5):
        [name] = eventually(fleet.granted)
        began = time.monotonic()
        fleet.answer(name, "InSync")
        eventually(
            lambda name=name: [each["node"] for each in fleet.policy()["status"]["grants"]][0] != name, pause=0.005
        )
        following = fleet.policy()["status"]["grants"][0]["node"]
        eventually(lambda following=following: has_grant(following), pause=0.005)
        delays.append(time.monotonic() - began)
    return statistics.median(delays)


def grants_beside_sizings(cluster: Cluster, reporter: Daemon, valds: list[Vald]) -> Iterator[Figure]:
    fleet = Fleet(cluster.api)
    fleet.pending(*(node_name(index) for index in range(2 * POOLS)))
    idle = grant_delay(fleet)
    basis = f"(idle {idle:.2f} + 0.1)"
    for_each(range(SIZINGS), lambda index: valds[index].edit(podsPerNode=3))
    yield Figure("a grant while all sizings are rewritten", grant_delay(fleet), "s", idle + 0.1, basis)
    wait_until_sized(valds, 6)
    # Each sizing is planned once more after its own writes, and the next edits would wait behind all of them.
    wait_until_idle(reporter, cluster.api, seconds=600, pause=0.5)
    with slow_webhook(cluster, 10) as seen:
        probe = valds[0].path("statefulsets", "vald-agent") + "?dryRun=All"
        eventually(lambda: cluster.api.patch(probe, {"spec": {"replicas": 9}}) and seen)

        def count_patches() -> int:
            return sum(not request["dryRun"] for request in seen)

        for_each(range(4), lambda index: valds[index].edit(podsPerNode=4))
        eventually(lambda: count_patches() == 4)
        yield Figure("a grant while a webhook holds 4 patches for 10 s", grant_delay(fleet), "s", idle + 0.1, basis)
        wait_until_sized(valds[:4], 8)
        yield Figure("of those patches, sent again", count_patches() - 4, "", 0)


def measure(folder: Path) -> Iterator[Figure]:
    with Cluster(folder) as cluster:
        cluster.install()
        api = cluster.api
        for_each(range(2 * POOLS), lambda i: api.create(NODES, objects.node(node_name(i), **pool_of(i))))
        api.create(POLICIES, objects.policy())
        valds = [add_vald(api, index) for index in range(SIZINGS)]
        reporter = Daemon(folder, "tare-reporter", cluster.write_kubeconfig({"token": cluster.token("tare-reporter")}))
        cluster.processes.append(reporter.ready())
        wait_until_sized(valds)
        wait_until_quiet(cluster)
        specs = [each["spec"] for each in api.items(REPORTS)]
        assert all(len(spec["measure"]) >= 2 * SIZINGS // POOLS for spec in specs)
        largest = max(len(json.dumps(spec, separators=(",", ":"))) for spec in specs)
        yield Figure("the largest spec of a NodeReport", largest / 1000, "KB", 2.5)

        before = len(cluster.reporter_writes())
        wait_until_sized([add_vald(api, SIZINGS)])
        wait_until_quiet(cluster)
        written = {uri.split("?")[0] for _, uri in cluster.reporter_writes()[before:] if "/nodereports" in uri}
        yield Figure("NodeReports written for one more sizing", len(written), "", 2, "(the nodes of its pods)")

        yield from grants_beside_sizings(cluster, reporter, valds)
        process = Path(f"/proc/{reporter.child.pid}")
        yield Figure(f"{SIZINGS} sizings: peak memory", peak_of(reporter), "MiB", 24)
        yield Figure(f"{SIZINGS} sizings: threads", len(list((process / "task").iterdir())), "", 16)
        yield Figure(f"{SIZINGS} sizings: descriptors", len(list((process / "fd").iterdir())), "", 100)
