"""`tare top` and `tare size`."""

import json
import os

import pytest
import yaml

from harness import objects
from harness.api import POLICIES, path
from harness.tools import GI, K8S, MI, ROOT, TARE, run, tare, tare_json
from harness.vald import PLANNED


@pytest.fixture
def flag(cluster):
    return f"--kubeconfig={cluster.kubeconfig}"


def test_top_says_who_reserves_too_little_and_what_is_never_used(api, fleet, reporter, flag):
    fleet.join("a", "b", pool="x")
    fleet.join("c", pool="y")
    api.create(POLICIES, objects.policy())
    for name, peak in {"a": GI, "b": 5 * GI, "c": 2 * GI}.items():
        current = {"kubeReserved": {"memoryBytes": 2 * GI}, "systemReserved": {"memoryBytes": GI}}
        fleet.answer(name, "InSync", current=current, daemons={key: {"memoryBytes": peak} for key in ("used", "peak")})
    top = tare_json("top", flag, "--sort", "short", "--by", "pool")
    assert [(row["name"], row["reservesEnough"]) for row in top["nodes"]] == [("b", False), ("a", True), ("c", True)]
    assert {row["name"]: row["neverUsed"]["memoryBytes"] for row in top["groups"]} == {"x": 2 * GI, "y": GI}
    text = tare("top", flag, "-l", "pool in (x)", "--by", "policy").stdout
    assert "b: memory short by 2Gi" in text and "workers (2)" in text and "InSync" in text


def test_top_tries_a_policy_from_nodes_and_pods_alone(cluster, api, space, fleet):
    fleet.join("a", "b")
    api.create(path(space, "pods"), objects.pod("large", "b", memory="30Gi"))
    api.create(path(space, "serviceaccounts"), {"metadata": {"name": "viewer"}})
    cluster.kubectl("create", "clusterrole", space, "--verb=list", "--resource=nodes,pods")
    cluster.kubectl("create", "clusterrolebinding", space, f"--clusterrole={space}", f"--serviceaccount={space}:viewer")
    flag = f"--kubeconfig={cluster.write_kubeconfig({'token': cluster.token('viewer', space=space)})}"
    top = tare_json("top", flag, "--policy", "gke")
    planned = tare_json("plan", "--policy", "gke", "--cpus", "16", "--memory", "32Gi")["allocatable"]
    assert [(row["planned"], row["fits"]) for row in top["nodes"]] == [(planned, True), (planned, False)]
    assert top["total"]["change"]["memoryBytes"] == 2 * (planned["memoryBytes"] - 32 * GI)
    assert "no longer fit on:\n  b: " in tare("top", flag, "--policy", "gke").stdout


def test_it_is_a_kubectl_plugin_with_the_usual_kubeconfig_rules(cluster, fleet, tmp_path):
    fleet.join("a")
    (tmp_path / "kubectl-tare").symlink_to(TARE)
    (tmp_path / "first").write_text("current-context: elsewhere\n")
    env = os.environ | {"PATH": str(tmp_path), "KUBECONFIG": f"{tmp_path}/first:{tmp_path}/none:{cluster.kubeconfig}"}
    assert "total (1)" in run(K8S / "kubectl", "tare", "top", "--context", "test", env=env).stdout
    assert "elsewhere" in run(K8S / "kubectl", "tare", "top", env=env, status=2).stderr


def test_size_plans_declared_machines():
    example = ["size", "-f", ROOT / "deploy/examples/vald.yaml"]
    roles = tare_json(*example)["roles"]
    assert roles["agent"]["default"].items() >= {"replicas": 6, "resources": PLANNED}.items()
    assert roles["gateway-lb"]["default"]["autoscaling"] == {"minReplicas": 3, "maxReplicas": 12}
    values = yaml.safe_load(tare(*example, "-o", "helm-values").stdout)
    assert (values["agent"]["minReplicas"], values["gateway"]["lb"]["maxReplicas"]) == (6, 12)


def test_size_counts_pools_of_the_same_nodes_together_and_refuses_a_misspelt_one(tmp_path):
    def size(status=0, **more):
        roles = {
            name: {"sizing": "NodeShare", "pool": name, "target": {"kind": "StatefulSet", "name": name}, **more}
            for name in ("one", "two")
        }
        sizing = objects.resource("WorkloadSizing", "x", {"pools": {"one": {}, "two": {}}, "roles": roles})
        return tare("size", "-f", "-", "--nodes", tmp_path / "nodes", input=json.dumps(sizing), status=status).stderr

    (tmp_path / "nodes").write_text(json.dumps(objects.node("a")))
    assert "DoesNotFit: role two" in size()
    assert "general" in size(fallbackPool="genral", status=2)


def test_size_reads_nodes_as_kubectl_prints_them(cluster, fleet, tmp_path):
    fleet.join("a")
    fleet.join("b", cpu="32", memory="64Gi")
    (tmp_path / "vald.json").write_text(json.dumps(objects.sizing()))
    nodes = cluster.kubectl("get", "nodes", "-o", "json").stdout
    for text in (nodes, nodes + " " * 5 * MI):
        plan = tare_json("size", "-f", tmp_path / "vald.json", "--nodes", "-", input=text)
        assert plan["roles"]["agent"]["default"].items() >= {"replicas": 4, "resources": PLANNED}.items()
        assert [each["reason"] for each in plan["warnings"]] == ["MixedNodeSizes"]
