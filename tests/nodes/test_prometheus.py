"""Each chart's series of a real kubelet, against the agent's figure, under pods that come and go and hold memory."""

import json
import statistics
import threading
import time
from pathlib import Path

import pytest

from harness import objects
from harness.charts import PROMETHEUS, STACK, VICTORIA_METRICS
from harness.memory import Cgroup, filling, free_reserve, unreclaimable_kernel_memory
from harness.tools import DEBIAN, SLOWDOWN, eventually

ADDRESS = "10.88.0.1"
PORTS = {"prometheus": 9090, "vmsingle": 8428}
HEADROOM = 1.25
LOAD_SECONDS = 180 + 40 * (SLOWDOWN - 1)


def write_procfs(node, folder):
    """For node_exporter, which would otherwise report everything else that runs on this machine."""
    keys = dict(zip(("AnonPages", "Cached", "Inactive(file)", "SUnreclaim"), node.memory(), strict=True))
    keys |= {"Active(file)": node.of_files("active_file"), "Mapped": node.mapped_files()}
    keys |= {"Buffers": 0, "KernelStack": 0, "PageTables": 0}
    ticks = int(node.read("cpu.stat").split()[1]) // 10**4 if node.is_v2 else int(node.read("cpuacct.usage")) // 10**7
    for name, text in {
        "meminfo": "".join(f"{key}: {value // 1024} kB\n" for key, value in keys.items()),
        "stat": "".join(f"{cpu} {ticks} 0 0 0 0 0 0 0 0 0\n" for cpu in ("cpu", "cpu0")),
    }.items():
        (folder / "new").write_text(text)
        (folder / "new").rename(folder / name)


@pytest.fixture(scope="module")
def true_use(lab):
    """The memory outside pods, twice a second, of the lab's node and of the machine around it.

    It also keeps node_exporter's files up to date."""
    folders = [Path(each) for each in (lab.folder / "cgroups").read_text().split()]
    node, pods = Cgroup(folders), Cgroup([each / "kubepods.slice" for each in folders])
    machine = Cgroup([Path("/sys/fs/cgroup"), Path("/sys/fs/cgroup/memory")])
    samples, stop = {"node": [], "machine": []}, threading.Event()
    (lab.scratch / "proc").mkdir()

    def follow():
        while not stop.wait(0.5):
            write_procfs(node, lab.scratch / "proc")
            samples["node"].append(node.needed_outside(pods) + node.memory()[3] - pods.memory()[3])
            samples["machine"].append(machine.needed_outside(pods) + unreclaimable_kernel_memory() + free_reserve())

    thread = threading.Thread(target=follow)
    thread.start()
    yield samples
    stop.set()
    thread.join()


def scrape_jobs(lab, name, chart, exporter_port=9100):
    """Debian builds both stores without Kubernetes discovery, so the targets get the labels that it would give."""

    def job(kind, exporter, port, **more):
        labels = chart.target_labels(exporter, "lab", ADDRESS) | {"chart": name}
        targets = [{"targets": [f"{ADDRESS}:{port}"], "labels": labels}]
        return {"job_name": f"{name}-{kind}", "honor_labels": True, "static_configs": targets, **more}

    client = {"cert_file": f"{lab.folder}/client.crt", "key_file": f"{lab.folder}/client.key"}
    kubelet = {"scheme": "https", "tls_config": client | {"insecure_skip_verify": True}}
    cadvisor = {"metrics_path": "/metrics/cadvisor", "honor_timestamps": chart.honors_timestamps}
    only_pod_counts = [{"action": "keep", "source_labels": ["__name__"], "regex": "kubelet_running_pods"}]
    return [
        job("cadvisor", "kubelet", 10250, **kubelet, **cadvisor, metric_relabel_configs=chart.cadvisor_rules),
        job("kubelet", "kubelet", 10250, **kubelet, metric_relabel_configs=only_pod_counts),
        job("node-exporter", "node_exporter", exporter_port),
    ]


def start_stores(lab):
    collectors = ["--collector.disable-defaults", "--collector.meminfo", "--collector.cpu"]
    own_files = [f"--path.procfs={lab.scratch}/proc", f"--web.listen-address={ADDRESS}:9100"]
    lab.spawn(DEBIAN / "prometheus-node-exporter", *collectors, *own_files)
    lab.spawn(DEBIAN / "prometheus-node-exporter", *collectors, f"--web.listen-address={ADDRESS}:9101")
    agent = {"targets": [f"{lab.agent()['status']['podIP']}:9471"], "labels": {"chart": "tare"}}
    for store, jobs in {
        "prometheus": [
            {"job_name": "tare", "honor_labels": True, "static_configs": [agent]},
            *scrape_jobs(lab, "stack", STACK),
            *scrape_jobs(lab, "machine", STACK, exporter_port=9101),
            *scrape_jobs(lab, "prometheus", PROMETHEUS),
        ],
        "vmsingle": scrape_jobs(lab, "victoria-metrics", VICTORIA_METRICS),
    }.items():
        config = {"global": {"scrape_interval": f"{5 * SLOWDOWN}s"}, "scrape_configs": jobs}
        lab.write(f"/run/{store}.yaml", json.dumps(config))
    prometheus = ["--config.file=/run/prometheus.yaml", "--storage.tsdb.path=/run/tsdb"]
    lab.spawn(DEBIAN / "prometheus", *prometheus, f"--web.listen-address={ADDRESS}:{PORTS['prometheus']}")
    vmsingle = ["-promscrape.config=/run/vmsingle.yaml", "-storageDataPath=/run/vmsingle"]
    lab.spawn(DEBIAN / "victoria-metrics", *vmsingle, f"-httpListenAddr={ADDRESS}:{PORTS['vmsingle']}")


def service_of(store):
    """The store runs on the node, so a pod on the node's network stands for it."""
    labels = {"app.kubernetes.io/name": store}
    pod = objects.pod(store, "lab", labels)
    pod["spec"]["hostNetwork"] = True
    spec = {"selector": labels, "ports": [{"name": "http", "port": 80, "targetPort": PORTS[store]}]}
    return pod, {"apiVersion": "v1", "kind": "Service", "metadata": {"name": store}, "spec": spec}


@pytest.fixture(scope="module")
def history(lab, true_use):
    """Returns the true use while the stores scraped."""
    lab.apply(
        filling("cache", "", 400), filling("tmpfs", "Memory", 400), *service_of("prometheus"), *service_of("vmsingle")
    )
    lab.install("--sample-interval=1s")
    start_stores(lab)
    starts = {name: len(samples) for name, samples in true_use.items()}
    for i in range(12):
        lab.apply(filling(f"job-{i}", "Memory", 300))
        if i >= 2:
            lab.kubectl("delete", "pod", f"job-{i - 2}", "--wait=false")
        time.sleep(LOAD_SECONDS / 12)
    ends = {name: len(samples) for name, samples in true_use.items()}
    time.sleep(35)  # Tare leaves the newest samples out
    return {name: samples[starts[name] : ends[name]] for name, samples in true_use.items()}


def recommend(lab, chart):
    flags = ["--prometheus=auto", f'--prometheus-selector=chart="{chart}"', "--min-history=0s"]
    done = lab.tare("recommend", *flags, "-o", "json")
    return json.loads(done.stdout)["pools"][0], done.stderr


@pytest.mark.parametrize(
    ("chart", "said"),
    [
        ("tare", "default/prometheus:80: Tare's own series"),
        ("stack", "default/prometheus:80: node_exporter and cAdvisor's pods"),
        ("prometheus", "default/prometheus:80: cAdvisor's root and pods' cgroups"),
        ("victoria-metrics", "default/vmsingle:80: node_exporter and cAdvisor's pods"),
    ],
)
def test_each_chart_gives_the_agents_figure_through_the_api_server(lab, history, chart, said):
    pool, notes = recommend(lab, chart)
    used, agents = pool["used"], recommend(lab, "tare")[0]["used"]
    peak = max(history["node"])
    print(f"{chart}: {used}, against the agent's {agents} and a true peak of {peak}")
    assert said in notes
    assert used["memoryBytes"] == pytest.approx(agents["memoryBytes"], rel=0.15)
    assert used["cpuMillis"] == pytest.approx(agents["cpuMillis"], rel=0.15)
    assert HEADROOM * used["memoryBytes"] >= peak and pool["recommended"]["most"]["memoryBytes"] >= peak


def test_the_machines_own_meminfo_gives_what_its_root_cgroup_holds_outside_pods(lab, history):
    used = recommend(lab, "machine")[0]["used"]["memoryBytes"]
    usual, peak = statistics.median(history["machine"]), max(history["machine"])
    print(f"machine: {used}, against a true median of {usual} and peak of {peak}")
    assert 0.85 * usual <= used <= 1.15 * peak


def test_the_audit_sees_the_service_and_takes_its_peak(lab, history):
    def notes(*flags):
        return " ".join(json.loads(lab.tare("audit", "-o", "json", *flags).stdout)["notes"])

    lab.kubectl("delete", "-n", "tare-system", "daemonset/tare-agent", "deployment/tare-reporter")
    eventually(lambda: lab.kubectl("delete", "nodereports", "--all") is not None and "default/prometheus:80" in notes())
    assert "node_exporter and cAdvisor's pods" in notes("--prometheus=auto", '--prometheus-selector=chart="stack"')
