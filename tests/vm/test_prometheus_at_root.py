"""Each chart's series of a kubelet that has a whole machine with cgroup v2, against the agent's figure.

The lab's node is a cgroup, which counts kernel memory; a machine's root does not. This kubelet needs no API server.
It takes the machine over, so run it with `make test-cgroup2 TESTS=tests/vm/test_prometheus_at_root.py`."""

import contextlib
import json
import os
import shutil
import time

import pytest

from harness import dumps, machine
from harness.charts import PROMETHEUS, STACK, VICTORIA_METRICS
from harness.machine import ADDRESS, DISK, TOP, add_static_pod, start_in, write
from harness.memory import Cgroup, filling
from harness.process import fetch
from harness.tools import DEBIAN, K8S, MI, ROOT, eventually, run, tare

IMAGE = "localhost/busybox:lab"
PORTS = {"kubelet": 10255, "node_exporter": 9100, "agent": machine.AGENT_PORT, "prometheus": 9090}
CHARTS = {"stack": STACK, "prometheus": PROMETHEUS, "victoria-metrics": VICTORIA_METRICS}
PODS = Cgroup([TOP / "kubepods"])
JOBS, SECONDS_A_JOB = 6, 90


def start_node():
    programs = DISK / "image/usr/bin"
    programs.mkdir(parents=True)
    shutil.copy(ROOT / ".tools/debian/bin/busybox", programs)
    for applet in ("sh", "dd", "cat", "seq", "xargs", "touch", "sleep"):
        (programs / applet).symlink_to("busybox")
    run(ROOT / "scripts/pack-image", DISK / "image", DISK / "image.tar", IMAGE, "--cmd", "sleep 9999")
    os.environ["PATH"] = f"{K8S}:{DEBIAN}:{DEBIAN.parent}/sbin:{os.environ['PATH']}"
    yield machine.start_runtime(DISK / "image.tar", IMAGE)
    add_static_pod(filling("cache", "", 300))
    add_static_pod(filling("tmpfs", "Memory", 300, empty_files=150_000))
    yield machine.start_kubelet(readOnlyPort=PORTS["kubelet"], evictionHard={"memory.available": "100Mi"})
    eventually(lambda: PODS.stat()["kernel"] > 120 * MI, 90, pause=2)


def start_monitoring():
    def job(name, exporter, labels, **more):
        targets = [{"targets": [f"127.0.0.1:{PORTS[exporter]}"], "labels": labels | {"chart": name}}]
        return {"job_name": f"{name}-{exporter}", "honor_labels": True, "static_configs": targets, **more}

    def start(program, *flags):
        return start_in(f"system.slice/{program}.service", program, DEBIAN / program, *flags)

    jobs = [job("tare", "agent", {})]
    for name, chart in CHARTS.items():
        rules = {"honor_timestamps": chart.honors_timestamps, "metric_relabel_configs": chart.cadvisor_rules}
        for exporter, more in {"kubelet": rules | {"metrics_path": "/metrics/cadvisor"}, "node_exporter": {}}.items():
            jobs.append(job(name, exporter, chart.target_labels(exporter, "vm", ADDRESS), **more))
    timing = {"scrape_interval": "30s", "scrape_timeout": "30s"}  # an emulated kubelet is slow to answer
    config = write("prometheus.json", {"global": timing, "scrape_configs": jobs})
    yield machine.start_agent("system.slice/agent.service", interval="5s")
    yield start("prometheus-node-exporter", "--collector.disable-defaults", "--collector.meminfo", "--collector.cpu")
    yield start("prometheus", f"--config.file={config}", f"--storage.tsdb.path={DISK}/tsdb")
    eventually(lambda: fetch(PORTS["prometheus"], "/-/ready"), pause=2)


def back_up():
    """Leaves the daemons 400Mi of active files, which need no reservation."""
    script = f"cd {DISK}; dd if=/dev/zero of=backup bs=1M count=400; cat backup backup backup >/dev/null"
    assert start_in("system.slice/backup.service", "backup", "sh", "-c", script).child.wait() == 0


@pytest.fixture(scope="module")
def true_peak():
    """The most that the agent saw."""
    with contextlib.ExitStack() as running:
        for stage in (start_node, start_monitoring):
            for process in stage():
                running.callback(process.kill)
                running.callback(lambda process=process: print(process.log[-2000:]))
        back_up()
        samples = []
        for i in range(JOBS):
            add_static_pod(filling(f"job-{i}", "Memory", 200))
            (DISK / f"pods/job-{i - 2}.json").unlink(missing_ok=True)
            next_job = time.monotonic() + SECONDS_A_JOB
            while time.monotonic() < next_job:
                samples.append(machine.daemons_memory())
                time.sleep(5)
        assert PODS.stat()["shmem"] > 500 * MI
        time.sleep(35)  # Tare leaves the newest samples out
        yield max(samples)


def recommend(chart):
    node = dumps.node("vm", "web")
    node["status"]["addresses"] = [{"type": "InternalIP", "address": ADDRESS}]
    flags = [f"--prometheus=http://127.0.0.1:{PORTS['prometheus']}", f'--prometheus-selector=chart="{chart}"']
    done = tare("recommend", "--from=-", *flags, "--min-history=0s", "-o", "json", input=dumps.text([node]))
    return json.loads(done.stdout)["pools"][0], done.stderr


@pytest.fixture(scope="module")
def agents(true_peak):
    return recommend("tare")[0]["used"]


@pytest.mark.parametrize(
    ("chart", "said"),
    [
        ("stack", "node_exporter and cAdvisor's pods"),
        ("prometheus", "cAdvisor's root and pods' cgroups"),
        ("victoria-metrics", "node_exporter and cAdvisor's pods"),
    ],
)
def test_each_chart_gives_the_agents_figure_on_a_whole_machine(true_peak, agents, chart, said):
    pool, notes = recommend(chart)
    print(f"{chart}: {pool['used']}, against the agent's {agents} and a true peak of {true_peak}\n{notes}")
    assert said in notes
    assert pool["used"]["memoryBytes"] == pytest.approx(agents["memoryBytes"], rel=0.15)
    assert pool["recommended"]["most"]["memoryBytes"] >= true_peak
