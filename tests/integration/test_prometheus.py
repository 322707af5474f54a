"""The daemons' history from a real Prometheus and a real VictoriaMetrics, whose series are made up."""

import base64
import itertools
import json
import os
import pty
import re
import shutil
import subprocess
import time
from dataclasses import replace

import pytest

from harness import dumps, objects
from harness.api import NODES, path
from harness.charts import PROMETHEUS, STACK, VICTORIA_METRICS
from harness.cluster import make_certificate
from harness.gate import token_gate
from harness.histories import DAY
from harness.prometheus import backfill, front_of, prometheus_with, serve_prometheus, victoria_metrics_with
from harness.series import DAEMONS, PODS, Machine, Memory, Pod, line
from harness.tools import MI, TARE, eventually, tare, tare_json

ODD_TEXT = "a\"} or vector(1) # $nodes \\ '`é"
SHORT = range(-1800, 1200, 60)
_addresses = (f"10.0.0.{i}" for i in itertools.count(1))


def machine(name, chart=PROMETHEUS, **more):
    return Machine(name, more.pop("address", None) or next(_addresses), chart, **more)


def spell(minutes):
    return lambda at: DAEMONS + Memory(2000 if -2400 <= at < -2400 + 60 * minutes else 0)


def jobs(every, lasting):
    return PODS + [Pod(Memory(2000, kernel=50), at + 10, at + 10 + lasting) for at in range(-3600, 1200, every)]


def quick_jobs():
    return PODS + [Pod(Memory(300), at, at + 40, unseen_seconds=8) for at in range(-1000, 600, 16)]


def builds():
    return PODS + [Pod(Memory(), at, at + 150, cpu_seconds_at_start=10) for at in range(-3600, 1200, 60)]


def twins(name, ours, theirs, chart=PROMETHEUS, /, **more):
    first = machine(name, chart, labels=ours, times=SHORT)
    return [replace(first, **{"labels": theirs, "daemons": lambda at: Memory(200, 0, 0, 100)} | more), first]


def scraped_twice(name, *labels):
    first = machine(name, times=SHORT)
    return [replace(first, labels=each) for each in labels]


MACHINES = [
    machine("stack", STACK),
    machine("chart"),
    machine("victoria", VICTORIA_METRICS),
    machine("ipv6.example", STACK, address="fd00::1", times=SHORT),
    machine("old-kubelet", dropped="total_(in)?active", times=SHORT),
    machine("no-size", STACK, dropped="MemTotal", times=SHORT),
    machine("few-programs", daemons=lambda at: DAEMONS + Memory(mapped=-156), times=SHORT),
    machine("backup", STACK, daemons=lambda at: DAEMONS + Memory(active_files=5000 if at > -900 else 0), times=SHORT),
    machine("no-usage", STACK, dropped="memory_usage", times=SHORT),
    machine("no-exporter", dropped="^node_", times=SHORT),
    machine("only-rss", dropped="^node_|memory_(cache|usage|total)", times=SHORT),
    machine("only-anonymous", STACK, dropped="Cached", times=SHORT),
    machine("only-containers", STACK, dropped='^container_(?!.*container="a")', times=SHORT),
    machine("no-cpu", STACK, dropped="^node_cpu", times=SHORT),
    machine("stack-alone", STACK, dropped="^node_", times=SHORT),
    machine("victoria-alone", VICTORIA_METRICS, dropped="^node_", times=SHORT),
    machine("exporter-alone", STACK, dropped="^container_", times=SHORT),
    machine("jobs", STACK, pods=jobs(every=240, lasting=180)),
    machine("quick-jobs", STACK, pods=quick_jobs(), times=range(-900, 600, 15), dropped="image"),
    machine("builds", STACK, pods=builds()),
    machine("blip", STACK, daemons=spell(1)),
    machine("spell", STACK, daemons=spell(10)),
    machine("with-agent", times=SHORT),
    *twins("by-cluster", {"cluster": "ours"}, {"cluster": ODD_TEXT}),
    *twins("by-env", {"env": "ours", "arch": "arm64"}, {"env": "theirs", "arch": "amd64"}, STACK),
    *twins("one-after-another", {"cluster": "ours"}, {"cluster": "theirs"}, times=range(-7200, -3600, 60)),
    *twins("by-address", {"site": "ours"}, {"site": "theirs"}, STACK, name="stranger"),
    *scraped_twice("replicas", {"prometheus_replica": "0"}, {"prometheus_replica": "1"}),
    *scraped_twice("two-jobs", {"job": "one"}, {"job": "other"}),
    machine("relabelled", address="10.1.0.1", labels={"tier": "old"}, times=range(-1800, -120, 60)),
    machine("relabelled", address="10.1.0.1", labels={"tier": "new"}, times=range(-120, 1200, 60)),
]
BY_NAME = {each.name: each for each in MACHINES}


@pytest.fixture(scope="module")
def lines():
    now = int(time.time())
    agent = {"memory_bytes": lambda at: 1100 * MI, "pids": lambda at: 400, "cpu_seconds_total": lambda at: 900 + at / 5}
    return [text for each in MACHINES for text in each.lines(now)] + [
        line(f"tare_node_daemons_{name}", {"node": "with-agent", "pod": "tare-agent-x"}, value(at), now + at)
        for name, value in agent.items()
        for at in range(-600, 1200, 60)
    ]


@pytest.fixture(scope="module")
def folder(tmp_path_factory, lines):
    made = tmp_path_factory.mktemp("prometheus")
    backfill(made, lines)
    return made


@pytest.fixture(scope="module")
def prometheus(folder):
    with serve_prometheus(folder) as server:
        yield server.port


@pytest.fixture(scope="module")
def victoria_metrics(tmp_path_factory, lines):
    with victoria_metrics_with(tmp_path_factory.mktemp("victoria-metrics"), lines) as port:
        yield port


@pytest.fixture(params=["prometheus", "victoria_metrics"])
def store(request):
    return request.getfixturevalue(request.param)


def ask(command, server, names, *flags, **options):
    url = server if isinstance(server, str) else f"http://127.0.0.1:{server}"
    nodes = dumps.text([BY_NAME[name].node() for name in names.split()])
    least = ["--min-history=0s"] if command == "recommend" else []
    return tare(command, "--from=-", f"--prometheus={url}", *least, "-o", "json", *flags, input=nodes, **options)


def audited(server, names, *flags):
    """Each node's peak in MiB and millicores, and the notes."""
    result = json.loads(ask("audit", server, names, *flags).stdout)
    used = {node["name"]: node["daemons"]["used"] for node in result["nodes"] if "daemons" in node}
    peaks = {name: (each["memoryBytes"] / MI, each.get("cpuMillis")) for name, each in used.items()}
    return peaks, " ".join(result["notes"])


@pytest.mark.parametrize(
    ("name", "mebibytes", "said"),
    [
        ("stack", 1000, "node_exporter and cAdvisor's pods for 1 node"),
        ("chart", 1000, "root and pods' cgroups for 1 node"),
        ("victoria", 1000, "node_exporter and cAdvisor's pods"),
        ("ipv6.example", 1000, "node_exporter and cAdvisor's pods"),
        ("old-kubelet", 1772, "counts the files that the daemons have read lately"),
        ("no-size", 901, "leaves out the pages that the kernel keeps free"),
        ("few-programs", 922, "root and pods' cgroups"),
        ("backup", 1000, "node_exporter and cAdvisor's pods"),
        ("no-usage", 1000, "node_exporter and cAdvisor's pods"),
        ("no-exporter", 902, "1Mi a pod"),
        ("only-rss", 974, "may read low by the pods' kernel memory"),
        ("only-anonymous", 800, "leaves out the daemons' files"),
        ("only-containers", 1000, "sandboxes count as daemons"),
        ("with-agent", 1100, "Tare's own series for 1 node; cAdvisor's root"),
    ],
)
def test_the_best_series_are_used_and_named_and_the_pods_kernel_memory_is_not_the_daemons(store, name, mebibytes, said):
    peaks, notes = audited(store, name)
    assert peaks[name] == (mebibytes, pytest.approx(200, rel=0.05))
    assert said in notes


def test_only_the_agents_series_give_pids(prometheus):
    for name, pids in {"chart": None, "with-agent": 400}.items():
        [pool] = json.loads(ask("recommend", prometheus, name).stdout)["pools"]
        assert pool["used"].get("pids") == pids


@pytest.mark.parametrize(("name", "mebibytes"), [("jobs", 1000), ("quick-jobs", 1000), ("blip", 1000), ("spell", 3000)])
def test_pods_that_come_and_go_and_one_odd_scrape_do_not_count_but_ten_minutes_do(store, name, mebibytes):
    assert audited(store, name)[0][name][0] == pytest.approx(mebibytes, rel=0.06)


def test_the_cpu_that_a_pod_spends_before_its_first_sample_is_not_the_daemons(store):
    assert audited(store, "builds")[0]["builds"][1] == pytest.approx(200, rel=0.15)


def test_what_is_missing_is_named(prometheus):
    for name, words in {
        "stack-alone": ["lacks node_exporter's node_memory_AnonPages_bytes", "cAdvisorMetricRelabelings"],
        "victoria-alone": ["lacks node_exporter's node_memory_AnonPages_bytes", "kubelet.vmScrape"],
        "exporter-alone": ["lacks the pods' container_memory_working_set_bytes"],
    }.items():
        error = ask("recommend", prometheus, name, status=1).stderr
        peaks, notes = audited(prometheus, name)
        assert not peaks and all(each in error and each in notes for each in words)
    assert "no series of these nodes" in audited(prometheus, "chart", '--prometheus-selector=job="x"')[1]
    peaks, notes = audited(prometheus, "no-cpu stack-alone")
    assert peaks == {"no-cpu": (1000, None)}
    assert "lacks node_cpu_seconds_total" in notes and "no usable figure for 1 node: stack-alone" in notes


@pytest.mark.parametrize(
    ("name", "label"),
    [("by-cluster", "cluster"), ("by-env", "(env|arch)"), ("one-after-another", "cluster"), ("by-address", "site")],
)
def test_two_clusters_are_never_mixed_and_the_flag_that_is_printed_parts_them(store, name, label):
    window = "--prometheus-window=3h"
    error = ask("recommend", store, name, window, status=1).stderr
    ours = re.search(f"--prometheus-selector '({label}=\"(ours|arm64)\")'", error)
    assert ours, error
    assert audited(store, name, window, "--prometheus-selector", ours[1])[0][name][0] == 1000


def test_replicas_a_second_job_and_a_changed_label_are_one_cluster(store):
    peaks, _ = audited(store, "replicas two-jobs relabelled")
    assert [memory for memory, _ in peaks.values()] == [1000] * 3


def test_a_selectors_value_and_a_nodes_name_stay_text(store):
    selector = f"{{ cluster = {json.dumps(ODD_TEXT, ensure_ascii=False)}, }}"
    assert audited(store, "by-cluster", "--prometheus-selector", selector)[0]["by-cluster"][0] == 399
    nodes = dumps.text([dumps.node(name, "web") for name in ("chart", ODD_TEXT, "sta.*")])
    result = tare_json("audit", "--from=-", f"--prometheus=http://127.0.0.1:{store}", input=nodes)
    assert [node["name"] for node in result["nodes"] if "daemons" in node] == ["chart"]


def test_a_week_of_the_default_stack_gives_a_recommendation_that_covers_a_nightly_job(tmp_path):
    def daemons(at):
        return DAEMONS + Memory(600 if at % DAY < 900 else 0)

    week = machine(
        "week", STACK, daemons=daemons, pods=PODS[:1], times=range(-7 * DAY - 7200, 600, 280), dropped="image"
    )
    nodes = dumps.text([week.node()])
    with prometheus_with(tmp_path, week.lines(int(time.time()))) as port:
        flags = ["--from=-", f"--prometheus=http://127.0.0.1:{port}"]
        result = tare_json("recommend", *flags, input=nodes)
        assert "of history, and 8d" in tare("recommend", *flags, "--min-history=192h", input=nodes, status=3).stdout
    [pool] = result["pools"]
    assert (result["source"], pool["used"]["memoryBytes"]) == ("Prometheus", 1600 * MI)
    assert pool["used"]["cpuMillis"] == pytest.approx(200, rel=0.05)
    assert pool["recommended"]["most"]["memoryBytes"] > 1600 * MI


def test_pod_counts_give_the_amount_a_pod_and_the_services_the_split(tmp_path):
    end = int(time.time())
    times = range(end - 2 * DAY, end + 1, 240)

    def pods(at):
        return 30 if at % DAY < DAY / 2 else 4

    memory = {
        "/": lambda at: 5500 + 3 * pods(at),
        "/kubepods.slice": lambda at: 5000,
        "/system.slice/kubelet.service": lambda at: 100 + 4 * pods(at),
        "/system.slice/containerd.service": lambda at: 118,
    }
    metric = "container_memory_working_set_bytes"
    lines = [line(metric, {"node": "a", "id": id}, value(at) * MI, at) for id, value in memory.items() for at in times]
    lines += [line(metric, {"node": "a", "pod": f"p{i}"}, 1, at) for i in range(30) for at in times if i < pods(at)]
    with prometheus_with(tmp_path, lines) as port:
        flags = ["--from=-", f"--prometheus=http://127.0.0.1:{port}", "--min-history=36h"]
        [pool] = tare_json("recommend", *flags, input=dumps.text([dumps.node("a", "web")]))["pools"]
    assert pool["fit"]["memory"]["perPodSource"] == "Measured"
    assert pool["needed"]["most"]["memoryBytes"] == pytest.approx((500 + 4 * 110) * MI, rel=0.05)
    assert pool["rules"]["memory"]["split"] == {"kube": 70, "system": 30}


def test_every_query_names_the_chosen_nodes_and_has_the_selector_and_the_header(prometheus):
    with front_of(prometheus) as front:
        audited(front.url, "stack", '--prometheus-selector=job!="x"', "--prometheus-header=X-Scope-OrgID: team a")
    for request in front.requests:
        assert request.headers["X-Scope-OrgID"] == "team a"
        for matchers in re.findall(r"\{.*?\}", request.asked["query"]):
            assert 'job!="x"' in matchers and re.search(r'=~"\(?(stack|10\\\\.0\\\\.0\\\\.1\b)', matchers)


def test_progress_shows_on_a_terminal_and_nowhere_else(prometheus):
    ours, theirs = pty.openpty()
    command = [TARE, "audit", "--from=-", f"--prometheus=http://127.0.0.1:{prometheus}"]
    subprocess.run(command, input=dumps.text([BY_NAME["stack"].node()]).encode(), stderr=theirs, check=True)
    shown = os.read(ours, 4096).decode()
    os.close(ours)
    os.close(theirs)
    assert re.search(r"reading 1 node from Prometheus: [1-9]\d%", shown) and shown.endswith("\r\x1b[K")
    assert "reading" not in ask("audit", prometheus, "stack").stderr


def test_a_query_that_meets_the_sample_limit_is_split_by_nodes_and_by_time(prometheus, folder, tmp_path):
    names = "stack jobs blip spell"
    for block in (folder / "data").glob("0*"):
        shutil.copytree(block, tmp_path / "data" / block.name)
    with serve_prometheus(tmp_path, "--query.max-samples=150") as server, front_of(server.port) as front:
        assert audited(front.url, names)[0] == audited(prometheus, names)[0]
    sums = [each.asked for each in front.requests if each.asked["query"].startswith("sum by (node)")]
    assert any("|" not in each["query"] for each in sums) and len({each["start"] for each in sums}) > 8


def test_a_long_url_and_a_timeout_are_limits_too_and_splitting_ends(prometheus):
    names = "stack jobs blip spell"
    timeouts = iter([(503, '{"status": "error", "errorType": "timeout", "error": "query timed out"}')] * 2)

    def limits(request):
        if request.asked["query"].count("|") > 12:
            return 414, "<html>Request-URI Too Large</html>"
        return next(timeouts, None) if request.asked["query"].startswith("sum") else None

    with front_of(prometheus, limits) as front:
        assert audited(front.url, names)[0] == audited(prometheus, names)[0]
    with front_of(prometheus, lambda _: (422, '{"error": "too many samples"}')) as front:
        assert "even for one node at one instant" in ask("audit", front.url, names, status=1).stderr
    assert len(front.requests) < 12


def test_a_failing_server_is_asked_again_but_only_five_times(prometheus):
    replies = itertools.chain([(503, "busy"), None, (502, "<html>"), (429, "slow down")], itertools.repeat(None))
    with front_of(prometheus, lambda _: next(replies)) as front:
        assert audited(front.url, "chart")[0]["chart"][0] == 1000
    with front_of(prometheus, lambda _: (500, "the disk is full")) as front:
        assert "500: the disk is full (tried 5 times)" in ask("recommend", front.url, "chart", status=1).stderr
    assert len(front.requests) == 5


def test_a_partial_answer_is_never_used(prometheus):
    def adding(*extras):
        left = iter(extras)

        def intercept(request):
            assert request.asked["partial_response"] == "false"
            if extra := next(left, None):
                return 200, json.dumps({"status": "success", "data": {"result": []}} | extra)
            return 200, json.dumps(json.loads(request.pass_on()[1]) | {"warnings": ["PromQL info: not a counter"]})

        return intercept

    with front_of(prometheus, adding(*[{"warnings": ["store-1: no route to host"]}] * 5)) as front:
        done = ask("recommend", front.url, "chart", status=1)
    assert "partial answer" in done.stderr and "store-1" in done.stderr and not done.stdout
    with front_of(prometheus, adding({"isPartial": True})) as front:
        assert audited(front.url, "chart")[0]["chart"][0] == 1000
    assert front.requests[0].path == front.requests[1].path


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        ((200, "\n<!DOCTYPE html><title>Sign in</title>"), "a web page, probably for a login"),
        ((302, ""), "a redirect, probably for a login"),
        ((403, "<html>Sign in</html>"), "403: a web page; check --prometheus-token-file"),
        ((200, "OK"), "not Prometheus's query API"),
        ((404, "page not found"), "not Prometheus's query API"),
    ],
)
def test_a_login_page_or_another_server_gets_a_clear_error(reply, words):
    with front_of(None, lambda _: reply) as front:
        assert words in ask("recommend", front.url, "chart", status=1).stderr
    assert len(front.requests) == 1


def test_logins_come_from_files_and_show_in_no_output(prometheus, tmp_path):
    (tmp_path / "password").write_text("\ufeffopen:sesame\r\n")
    (tmp_path / "headers").write_text("\ufeff# ours\r\nX-Key:  key-1234\r\n\r\nX-Other: b\r\n")
    basic = base64.b64encode(b"me:open:sesame").decode()
    flags = ["--prometheus-user=me", f"--prometheus-password-file={tmp_path}/password"]
    flags += [f"--prometheus-header=@{tmp_path}/headers", "--prometheus-header=X-Inline: key-5678"]

    def gate(request):
        given = [request.headers[name] for name in ("Authorization", "X-Key", "X-Other", "X-Inline")]
        return None if given == [f"Basic {basic}", "key-1234", "b", "key-5678"] else (401, "no")

    with front_of(prometheus, gate) as front:
        allowed = ask("audit", front.url, "chart", *flags)
        nodes = dumps.text([BY_NAME["chart"].node()])
        page = tare("audit", "--from=-", f"--prometheus={front.url}", *flags, "-o", "html", input=nodes).stdout
    with front_of(prometheus, lambda request: (401, f"refused: {request.headers}")) as front:
        refused = ask("audit", front.url, "chart", *flags, status=1)
    assert json.loads(allowed.stdout)["nodes"][0]["daemons"]["source"] == "Prometheus" and "refused" in refused.stderr
    for secret in ("sesame", basic, "key-1234", "key-5678"):
        assert secret not in allowed.stdout + allowed.stderr + page + refused.stderr


def test_prometheus_may_need_a_token_and_have_its_own_authority(prometheus, tmp_path):
    make_certificate(tmp_path / "gate", "/CN=gate", "-addext", "subjectAltName=IP:127.0.0.1")
    (tmp_path / "token").write_text("open-sesame\r\n")
    authority, token = f"--prometheus-ca={tmp_path}/gate.crt", f"--prometheus-token-file={tmp_path}/token"
    with token_gate(tmp_path / "gate", "open-sesame", prometheus) as port:
        url = f"https://127.0.0.1:{port}/"
        assert "not trusted" in ask("audit", url, "chart", token, status=1).stderr
        assert "--prometheus-token-file" in ask("audit", url, "chart", authority, status=1).stderr
        assert audited(url, "chart", authority, token)[0]["chart"][0] == 1000


@pytest.mark.parametrize(
    ("url", "flag", "words"),
    [
        ("http://127.0.0.1:1", "--prometheus-selector=cluster=prod", "needs quotes"),
        ("http://127.0.0.1:1", '--prometheus-selector=a="b"} or up{c="d"', "only a comma"),
        ("http://127.0.0.1:1", "--prometheus-header=Bearer hush", "NAME: VALUE"),
        ("http://127.0.0.1:1", "--prometheus-header=A: hush\r\nB: c", "control character"),
        ("http://127.0.0.1:1", "--prometheus-header=@/dev/null", "holds no header"),
        ("http://127.0.0.1:1", "--prometheus-user=me", "--prometheus-password-file"),
        ("http://me:hush@127.0.0.1:1", "--prometheus-window=1h", "no user or password"),
        ("http://127.0.0.1:1/?key=hush", "--prometheus-window=1h", "http(s)://"),
        ("auto", "--prometheus-header=Authorization: Bearer hush", "would go to the API server"),
        ("auto", "--prometheus-token-file=/dev/null", "passes on no login"),
    ],
)
def test_a_bad_flag_is_refused_before_anything_is_asked(url, flag, words):
    error = ask("recommend", url, "chart", flag, status=2).stderr
    assert words in error and "hush" not in error


def test_the_audit_names_a_service_that_it_has_seen_and_auto_says_why_it_cannot_use_it(cluster, api, space):
    def service(name, selector, port):
        spec = {"selector": selector, "ports": [{"name": "http-web", "port": port}]}
        api.create(path(space, "services"), {"metadata": {"name": name}, "spec": spec})
        api.create(path(space, "endpoints"), {"metadata": {"name": name}})

    flag = f"--kubeconfig={cluster.kubeconfig}"
    api.create(NODES, objects.node("a"))
    try:
        service("exporter", {"app.kubernetes.io/name": "prometheus-node-exporter"}, 9100)
        assert "--prometheus auto would" not in " ".join(tare_json("audit", flag)["notes"])
        assert "no Service has the labels" in tare("audit", flag, "--prometheus=auto", status=1).stderr
        service("stack", {"app.kubernetes.io/name": "prometheus"}, 9090)
        assert f"at {space}/stack:9090; --prometheus auto would" in " ".join(tare_json("audit", flag)["notes"])
        assert "no endpoints available" in tare("audit", flag, "--prometheus=auto", status=1).stderr

        for right, words in {"nodes,pods": "right to list Services", "services": "right to get services/proxy"}.items():
            role = f"{space}-{right[:5]}"
            cluster.kubectl("create", "clusterrole", role, "--verb=list", f"--resource={right}")
            cluster.kubectl("create", "clusterrolebinding", role, f"--clusterrole={role}", f"--user={space}")
            arguments = ["audit", flag, f"--as={space}", "--prometheus=auto"]
            eventually(lambda arguments=arguments, words=words: words in tare(*arguments, status=1).stderr)
    finally:
        api.delete(path(space, "services"))
