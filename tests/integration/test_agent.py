"""The real agent on a made-up machine: what it reports and serves, whatever its surroundings do."""

import contextlib
import os
import shutil
import socket
import threading
import time
from datetime import datetime
from http import HTTPStatus

import pytest

from harness import objects
from harness import proxy as faults
from harness.api import POLICIES, REPORTS, path
from harness.hosts import MEMORY, Host
from harness.idle import wait_for_checks
from harness.process import fetch
from harness.tools import BIN, DEBIAN, GI, MI, eventually, run, tare_json
from harness.vald import Vald

QUICK = ["--node-name=a", "--sample-interval=50ms", "--window=2s", "--check-interval=200ms"]


@pytest.fixture
def host(tmp_path):
    machine = Host(tmp_path, "eks")
    machine.run_kubelet("--config=/etc/kubernetes/kubelet/config.json")
    machine.write("/sys/kernel/mm/hugepages/hugepages-2048kB/nr_hugepages", "64\n")
    machine.set_cgroup("", 3 * GI)
    machine.set_cgroup("kubepods", 2 * GI)
    machine.set_cgroup("system.slice/kubelet.service", 100 * MI)
    machine.write("/proc/pressure/memory", "some avg10=0.00 avg60=0.00 avg300=0.00 total=2500000\n")
    return machine


@pytest.fixture
def agent(cluster, fleet, reporter, daemon, host, proxy):
    fleet.join("a", cpu="4", memory="16Gi")
    kubeconfig = cluster.write_kubeconfig({"token": cluster.api.token}, proxy.port)
    return daemon("tare-agent", kubeconfig, host.flag, *QUICK).ready()


def pods_on_the_node(api):
    """Other tests leave some in namespaces that are not theirs."""
    return len(api.items("/api/v1/pods?fieldSelector=spec.nodeName%3Da"))


def status(api):
    return api.get(f"{REPORTS}/a")["status"]


def test_it_reports_the_node_and_then_stays_quiet(api, agent, proxy, host):
    # 1Gi, the prior of 8Mi for each further pod up to 110, and a quarter.
    suggested = 1.25 * (GI + 8 * MI * (110 - pods_on_the_node(api)))
    eventually(
        lambda: status(api)["daemons"]["suggested"]["memoryBytes"] == pytest.approx(suggested + 8 * MI, abs=16 * MI)
    )
    report = status(api)
    assert (report["state"], report["reason"], report["capacity"]["memoryBytes"]) == ("NoPolicy", "NoPolicy", MEMORY)
    metrics = agent.metrics()
    for unit in ("cpu_cores", "memory_bytes", "pids", "storage_bytes"):
        parts = metrics.one(f"tare_node_allocatable_{unit}", node="a") + sum(metrics.all(f"tare_node_reserved_{unit}"))
        assert parts == pytest.approx(metrics.one(f"tare_node_capacity_{unit}"), abs=1e-9)
    assert metrics.one("tare_node_state", state="NoPolicy") == sum(metrics.all("tare_node_state")) == 1
    assert metrics.one("tare_node_reserved_memory_bytes", by="hugepages") == 128 * MI
    planned = metrics.one("tare_node_planned_reserved_memory_bytes", by="system")
    assert planned == tare_json("plan", host.flag)["systemReserved"]["memoryBytes"] > 0
    assert metrics.one("tare_node_reserved_memory_bytes", by="system") == 0
    since = datetime.fromisoformat(report["daemons"]["observedSince"]).timestamp()
    eventually(lambda: 2 <= agent.metrics().one("tare_node_daemons_observed_seconds") <= time.time() - since)
    assert metrics.one("tare_node_daemons_memory_bytes") == GI
    assert metrics.one("tare_node_service_memory_bytes", daemon="kubelet") == 100 * MI
    assert metrics.one("tare_node_top_service_memory_bytes", unit="kubelet.service") == 100 * MI
    assert report["daemons"]["services"][0].items() >= {"name": "kubelet.service", "memoryBytes": 100 * MI}.items()
    assert metrics.one("tare_node_memory_stalled_seconds_total") == 2.5
    requests = len(proxy.seen)
    wait_for_checks(agent, 3)
    assert len(proxy.seen) == requests


def test_the_metrics_that_last_between_scrapes_follow_the_machine(agent, host):
    assert agent.metrics().one("tare_node_capacity_cpu_cores") == 4
    host.write("/sys/devices/system/cpu/online", "0-7\n")
    eventually(lambda: agent.metrics().one("tare_node_capacity_cpu_cores") == 8)
    wait_for_checks(agent, 10)  # by when they no longer read the files
    host.set_cgroup("system.slice/kubelet.service", 300 * MI)
    host.set_cgroup("", 3 * GI + 200 * MI)

    def metrics_with_the_rise():
        metrics = agent.metrics()
        return metrics.one("tare_node_daemons_memory_bytes") > GI and metrics

    metrics = eventually(metrics_with_the_rise)
    assert metrics.one("tare_node_top_service_memory_bytes", unit="kubelet.service") == 300 * MI


def test_history_goes_on_after_a_restart_and_after_an_upgrade(api, space, agent, host):
    def restart(daemons=None):
        agent.stop()
        stale = objects.stamp(ago=3600)
        api.patch(f"{REPORTS}/a/status", {"status": {"reportedAt": stale, "daemons": daemons or {}}})
        agent.start()
        return eventually(lambda: status(api)["reportedAt"] != stale and status(api)["daemons"])

    def is_quiet():
        seen = status(api)
        time.sleep(1)
        return status(api) == seen

    eventually(lambda: status(api)["daemons"]["history"])
    for i in range(8):
        api.create(path(space, "pods"), objects.pod(f"pod-{i}", "a"))
    host.start_pod(api, space, "last", {"tare.dev/measure": "true"})
    eventually(lambda: agent.metrics().all("tare_container_memory_bytes"))
    eventually(is_quiet)
    host.set_cgroup("", 3 * GI + 50 * MI)
    eventually(lambda: agent.metrics().one("tare_node_daemons_memory_bytes") == GI + 50 * MI)
    before = status(api)["daemons"]
    assert before["peak"]["memoryBytes"] == GI, "so small a move is not worth a write"
    host.set_cgroup("", 3 * GI - 100 * MI)
    after = restart()
    assert after["observedSince"] == before["observedSince"] and after["peak"]["memoryBytes"] == GI + 50 * MI
    latest = after["history"][-1]
    assert (latest["pods"], latest["kube"]["memoryBytes"]) == (pods_on_the_node(api), 100 * MI)

    earlier = {"history": None, "observedSince": objects.stamp(ago=90 * 86400), "peak": {"memoryBytes": 3 * GI}}
    upgraded = restart(earlier)
    assert (upgraded["observedSince"], upgraded["peak"]["memoryBytes"]) == (earlier["observedSince"], 3 * GI)


def test_a_container_whose_process_hangs_stalls_nothing_and_is_marked(api, space, agent, host):
    for pid, name in enumerate(["hangs", "sound"], 900):
        host.write(f"/proc/{pid}/maps", "1000-2000 rw-p 0 00:00 0\n")
        cgroup = host.start_pod(api, space, name, {"tare.dev/measure": "true"})
        host.write(f"/sys/fs/cgroup/{cgroup}/cgroup.procs", f"{pid}\n")
    eventually(lambda: agent.metrics().all("tare_container_mappings") == [1, 1])
    os.mkfifo(host / "/proc/900/fifo")
    (host / "/proc/900/fifo").rename(host / "/proc/900/maps")
    eventually(lambda: agent.metrics().one("tare_container_mappings_stale", pod="hangs"))
    host.append("/proc/901/maps", "3000-4000 rw-p 0 00:00 0\n")
    host.set_cgroup("", 4 * GI)
    eventually(lambda: agent.metrics().one("tare_container_mappings", pod="sound") == 2)
    assert agent.metrics().one("tare_node_daemons_memory_bytes") == 2 * GI and fetch(agent.port, "/readyz")
    assert not agent.metrics().all("tare_container_mappings_stale", pod="sound")


def test_it_is_not_ready_while_it_cannot_sample(agent, host):
    os.mkfifo(host / "/proc/fifo")
    (host / "/proc/fifo").rename(host / "/proc/pressure/memory")
    eventually(lambda: time.time() - agent.metrics().one("tare_node_sample_timestamp_seconds") > 7)
    with pytest.raises(OSError, match="503"):
        fetch(agent.port, "/readyz")
    agent.kill()


def test_a_node_that_cannot_be_changed_is_blocked_and_untouched(api, fleet, agent, host):
    before = host.files()
    api.create(POLICIES, objects.policy())
    fleet.wait_for("Progressing", "False", "NodesBlocked")
    assert host.files() == before


def test_only_chosen_pods_are_measured_and_their_series_go_with_them(api, space, agent, reporter, host):
    host.start_pod(api, space, "other", {})
    cgroups = {name: host.start_pod(api, space, name, {"tare.dev/measure": "true"}) for name in ("one", "two")}
    eventually(lambda: agent.metrics().all("tare_container_memory_growth_bytes_per_second", type="anon") == [0, 0])
    assert agent.metrics().one("tare_container_memory_bytes", pod="one", namespace=space, type="anon") == 64 * MI
    for each in (agent, reporter):
        run(DEBIAN / "promtool", "check", "metrics", input=each.metrics().text)
    api.delete(path(space, "pods", "one"))
    shutil.rmtree(host / f"/sys/fs/cgroup/{cgroups['two']}")
    eventually(lambda: "tare_container" not in agent.metrics().text)


def test_a_new_agent_never_reports_that_measured_pods_have_gone(api, space, fleet, agent, host):
    Vald(api, space).install(agents=0)
    host.start_pod(api, space, "one", {"app": "vald-agent"})
    Vald(api, space).size(objects.sizing(mode="Recommend"))
    workloads = eventually(lambda: status(api)["workloads"])
    agent.stop()
    agent.command = [each for each in agent.command if not each.startswith(("--sample", "--window"))]
    mark = {"reportedAt": objects.stamp(ago=3600)}
    api.patch(f"{REPORTS}/a/status", {"status": mark})
    agent.start()
    eventually(lambda: status(api)["reportedAt"] != mark["reportedAt"])
    wait_for_checks(agent)
    assert status(api)["workloads"] == workloads


def test_it_measures_and_serves_while_the_api_server_is_away(api, agent, proxy, host):
    proxy.inject("", faults.silence, times=1000)
    proxy.break_connections()
    host.set_cgroup("", 4 * GI)
    eventually(lambda: agent.metrics().one("tare_node_daemons_memory_bytes") == 2 * GI)
    assert fetch(agent.port, "/healthz") and fetch(agent.port, "/readyz")
    proxy.faults.clear()
    proxy.break_connections()
    eventually(lambda: status(api)["daemons"]["peak"]["memoryBytes"] == 2 * GI)


def test_it_starts_and_stops_with_no_api_server(cluster, daemon, host):
    agent = daemon("tare-agent", cluster.write_kubeconfig({"token": "x"}, port=1), host.flag, *QUICK).ready()
    assert agent.metrics().one("tare_node_capacity_cpu_cores") == 4
    assert agent.stop() == 0


def test_slow_idle_and_oversized_clients_starve_nobody(agent):
    def flood(client):
        with contextlib.suppress(OSError):
            client.sendall(b"GET /metrics HTTP/1.1\r\nX: " + b"x" * 50 * MI)

    with contextlib.ExitStack() as stack:
        clients = [stack.enter_context(socket.create_connection(("127.0.0.1", agent.port))) for _ in range(300)]
        for client in clients[-40:-20]:
            client.send(b"GET /metr")
        threading.Thread(target=flood, args=(clients[-1],)).start()
        assert agent.metrics().one("tare_node_capacity_cpu_cores") == 4


def test_a_client_that_never_ends_its_request_is_dropped(agent):
    with socket.create_connection(("127.0.0.1", agent.port), timeout=60) as client:
        client.send(b"GET /metr")
        assert agent.metrics().one("tare_node_capacity_cpu_cores") == 4
        assert client.recv(1) == b""


@pytest.mark.parametrize(
    ("method", "target", "status", "text"),
    [
        ("GET", "/healthz", 200, b"ok\n"),
        ("HEAD", "/healthz", 200, b"ok\n"),
        ("GET", "/nowhere", 404, b"see /metrics\n"),
        ("DELETE", "/metrics", 405, b"use GET\n"),
    ],
)
def test_an_answer_is_http(agent, method, target, status, text):
    with socket.create_connection(("127.0.0.1", agent.port)) as client:
        client.sendall(f"{method} {target} HTTP/1.1\r\nHost: a\r\n\r\n".encode())
        header, _, rest = client.makefile("rb").read().partition(b"\r\n\r\n")
    lines = header.decode().split("\r\n")
    assert lines[0] == f"HTTP/1.1 {status} {HTTPStatus(status).phrase}"
    assert {"Connection: close", f"Content-Length: {len(text)}"} <= set(lines)
    assert rest == (b"" if method == "HEAD" else text)


@pytest.mark.parametrize("flag", ["--window=1s", "--sample-interval=soon", "--listen=9471", "--host-root=/nowhere"])
def test_a_bad_flag_is_named(cluster, host, flag):
    command = [BIN / "tare-agent", "--node-name=a", f"--kubeconfig={cluster.kubeconfig}", flag]
    assert flag.split("=")[0].strip("-").replace("-root", " root") in run(*command, status=2).stderr
