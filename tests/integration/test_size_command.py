"""`tare size` on manifests, on a live cluster, and on lists of Nodes that are not pristine."""

import json
import resource

import pytest
import yaml

from harness import objects
from harness.api import REPORTS
from harness.tools import GI, MI, ROOT, eventually, tare, tare_json
from harness.vald import PLANNED, Vald

EXAMPLE = ["size", "-f", ROOT / "deploy/examples/vald.yaml"]
ZONES = {"maxSkew": 1, "topologyKey": "topology.kubernetes.io/zone", "whenUnsatisfiable": "ScheduleAnyway"}


@pytest.fixture
def file(tmp_path):
    (tmp_path / "vald.json").write_text(json.dumps(objects.sizing()))
    return tmp_path / "vald.json"


def manifests(**pod):
    agent = objects.workload("StatefulSet", "vald-agent", "agent")
    agent["spec"]["template"]["spec"] |= {"topologySpreadConstraints": [ZONES], **pod}
    gateway = objects.workload("Deployment", "vald-lb-gateway", "gateway-lb", 1, {"limits": {"memory": "4Gi"}})
    return yaml.dump_all([agent, gateway])


def test_a_diff_of_manifests_shows_what_is_written_and_what_is_held():
    command = [*EXAMPLE, "--diff", "--manifests", "-"]
    agent, gateway = tare_json(*command, input=manifests())["workloads"]
    assert json.loads(agent["patches"][0]["patch"]) == [{"op": "add", "path": "/spec/replicas", "value": 6}]
    assert (agent["restartsPods"], agent["held"]["restartsPods"], gateway["restartsPods"]) == (False, True, True)
    assert [each["reason"] for each in agent["held"]["reasons"]] == ["RestartNotAllowed"]
    done = tare(*command, input=manifests())
    assert "StatefulSet/vald-agent: restarts no pod\n@@ -1,1 +1,1 @@\n-replicas: 1\n+replicas: 6\n" in done.stdout
    assert "TargetMissing" in done.stderr and "vald-discoverer" in done.stderr


def test_helm_values_from_manifests_keep_what_is_the_users():
    values = yaml.safe_load(tare(*EXAMPLE, "--manifests", "-", "-o", "helm-values", input=manifests()).stdout)
    assert values["agent"]["topologySpreadConstraints"][0] == ZONES
    gateway = values["gateway"]["lb"]
    assert (gateway["resources"]["limits"]["memory"], gateway["minReplicas"], "hpa" in gateway) == ("4Gi", 3, False)
    mine = objects.autoscaler("vald-lb-gateway") | {"kind": "HorizontalPodAutoscaler", "metadata": {"name": "mine"}}
    text = f"{manifests()}---\n{yaml.dump(mine)}"
    values = yaml.safe_load(tare(*EXAMPLE, "--manifests", "-", "-o", "helm-values", input=text).stdout)
    assert "hpa" not in values["gateway"]["lb"]


@pytest.mark.parametrize(
    ("flags", "text", "cause"),
    [
        (["--manifests", "-"], manifests(tolerations="x"), "tolerations must be a list"),
        (["--manifests", "-"], manifests() + "---\n" + manifests(), "names a second StatefulSet"),
        (["--manifests", "-"], "kind: ConfigMap", "found none of the sizing's workloads"),
        (["--manifests", "-", "--nodes", "-"], "", "only one of"),
        (["--nodes", "-"], "", "drop --nodes"),
    ],
    ids=range(5),
)
def test_a_diff_refuses_bad_input(flags, text, cause):
    assert cause in tare(*EXAMPLE, "--diff", *flags, input=text, status=2).stderr


def test_a_live_diff_is_what_recommend_shows_and_what_apply_writes(cluster, api, space, fleet, reporter, file):
    fleet.join("a")
    vald = Vald(api, space)
    vald.install(agents=0, resources={"requests": {"memory": "15Gi"}})
    command = ["size", "-f", file, "--diff", "-n", space, f"--kubeconfig={cluster.kubeconfig}"]
    vald.size(objects.sizing(mode="Recommend"))
    shown = eventually(lambda: vald.status()["groups"][0]["diff"])
    agent = tare_json(*command)["workloads"][0]
    assert shown["restartsPods"] and agent.items() >= shown.items()

    def report(**status):
        api.patch(f"{REPORTS}/a/status", {"status": {"nodeUID": fleet.spec("a")["nodeUID"], **status}})

    report(workloads=[{"name": f"{space}/vald/agent/default", "largestPodBytes": 12 * GI}])
    assert "held: BelowMeasuredUse" in tare(*command).stdout
    report(workloads=None, daemonSetRequests={"memoryBytes": 20 * GI})
    assert "held: DoesNotFit" in tare(*command, status=3).stdout
    report(daemonSetRequests=None)
    assert vald.agents()["metadata"]["generation"] == 1

    patched = api.patch(
        vald.path("statefulsets", "vald-agent") + "?dryRun=All", json.loads(agent["patches"][0]["patch"])
    )
    api.patch(vald.path("workloadsizings", "vald"), {"spec": {"mode": "Apply"}})
    eventually(lambda: vald.agents()["spec"] == patched["spec"] and vald.resources() == PLANNED)
    eventually(lambda: tare(*command).stdout.count(": no change") == 3)


@pytest.mark.parametrize("padding", [0, 5 * MI], ids=["small", "streamed"])
def test_a_node_without_a_status_is_skipped_with_a_warning(file, padding):
    nodes = {"items": [objects.node("a"), {"kind": "Node", "metadata": {"name": "new"}}], "kind": "List"}
    done = tare("size", "-f", file, "--nodes", "-", "-o", "json", input=json.dumps(nodes) + " " * padding)
    assert json.loads(done.stdout)["roles"]["agent"]["default"]["replicas"] == 2
    assert 'skipped the Node "new"' in done.stderr


@pytest.mark.parametrize("key", ["spec", "unread"])
@pytest.mark.parametrize(("begin", "filler"), [("[", "0,"), ("[", "{},"), ('"', "x"), ("", "[")])
def test_a_huge_item_is_refused_in_little_memory(file, tmp_path, key, begin, filler):
    (tmp_path / "nodes").write_text(f'{{"items": [{{"{key}": {begin}' + filler * (30_000_000 // len(filler)))

    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (64 * MI, 64 * MI))

    said = tare("size", "-f", file, "--nodes", tmp_path / "nodes", status=2, preexec_fn=cap).stderr
    assert ("more than 64 levels" if filler == "[" else "over 4 MiB") in said
