"""Credentials, and what the real service accounts may not do."""

import base64
import json

import pytest

from harness import objects
from harness.api import NODES, POLICIES, REPORTS, Refused, path
from harness.tools import HELM, ROOT, condition, eventually, tare
from harness.tools import run as run_program


def is_forbidden(call, *arguments):
    with pytest.raises(Refused) as refusal:
        call(*arguments)
    return refusal.value.status == 403


def test_an_agent_may_write_only_the_status_of_its_own_report(cluster, api, fleet, reporter):
    fleet.join("a", "b")
    eventually(lambda: fleet.spec("a") and fleet.spec("b"))
    pod = objects.pod("agent-a", "a")
    pod["spec"]["serviceAccountName"] = "tare-agent"
    api.create(path("tare-system", "pods"), pod)
    agent = cluster.client(cluster.token("tare-agent", ("Pod", "agent-a")))
    status = {"status": {"state": "Failed"}}
    agent.patch(f"{REPORTS}/a/status", status)
    assert is_forbidden(agent.patch, f"{REPORTS}/b/status", status)
    assert is_forbidden(cluster.client(cluster.token("tare-agent")).patch, f"{REPORTS}/a/status", status)
    assert is_forbidden(agent.patch, f"{REPORTS}/a", {"spec": {"leave": {"attempt": 9}}})
    assert is_forbidden(agent.patch, f"{NODES}/a", {"spec": {"unschedulable": True}})
    assert is_forbidden(agent.get, path("default", "secrets"))
    approval = {"metadata": {"annotations": {"tare.dev/approved": "x"}}}
    assert "annotations" not in agent.patch(f"{REPORTS}/a/status", approval)["metadata"]


def test_an_agent_may_only_cordon_its_own_node_and_lift_its_own_cordon(cluster, api, fleet):
    def cordon(value, mark):
        return {"spec": {"unschedulable": value}, "metadata": {"annotations": {"tare.dev/cordon": mark}}}

    fleet.join("a", "b", taints=["theirs"])
    pod = objects.pod("cordoning-agent", "a")
    pod["spec"]["serviceAccountName"] = "tare-agent"
    api.create(path("tare-system", "pods"), pod)
    agent = cluster.client(cluster.token("tare-agent", ("Pod", "cordoning-agent")))
    assert is_forbidden(agent.patch, f"{NODES}/b", cordon(True, "now"))
    assert is_forbidden(agent.patch, f"{NODES}/a", cordon(None, "now"))
    for part, more in [("metadata", {"labels": {"x": "y"}}), ("spec", {"taints": None})]:
        change = cordon(True, "now")
        assert is_forbidden(agent.patch, f"{NODES}/a", change | {part: change[part] | more})
    agent.patch(f"{NODES}/a", cordon(True, "now"))
    assert is_forbidden(agent.patch, f"{NODES}/a", {"metadata": {"annotations": {"tare.dev/cordon": None, "x": "y"}}})
    agent.patch(f"{NODES}/a", cordon(None, None))

    api.patch(f"{NODES}/a", {"spec": {"unschedulable": True}})
    assert is_forbidden(agent.patch, f"{NODES}/a", cordon(None, None))
    assert is_forbidden(agent.patch, f"{NODES}/a", cordon(True, "now"))
    assert is_forbidden(agent.create, path("tare-system", "pods", "cordoning-agent") + "/eviction", {"metadata": {}})


def test_an_agent_may_set_and_lift_only_tares_taint_on_its_own_node(cluster, api, fleet):
    fleet.join("a", "b", taints=["theirs"])
    pod = objects.pod("tainting-agent", "a")
    pod["spec"]["serviceAccountName"] = "tare-agent"
    api.create(path("tare-system", "pods"), pod)
    agent = cluster.client(cluster.token("tare-agent", ("Pod", "tainting-agent")))
    taint = objects.change_taint(["theirs"])
    assert is_forbidden(agent.patch, f"{NODES}/b", taint)
    for change in [
        {"spec": taint["spec"]},
        objects.change_taint(),
        objects.change_taint(["theirs", "more"]),
        objects.change_taint(["theirs"], effect="NoExecute"),
        objects.change_taint(["theirs"], value="x"),
    ]:
        assert is_forbidden(agent.patch, f"{NODES}/a", change)
    agent.patch(f"{NODES}/a", taint)
    lifted = {"metadata": {"annotations": {"tare.dev/taint": None}}, "spec": {"taints": taint["spec"]["taints"][:1]}}
    assert not objects.is_blocked(agent.patch(f"{NODES}/a", lifted))

    def protection(effect):
        return {"spec": {"taints": [*lifted["spec"]["taints"], {"key": objects.PROTECTION_TAINT, "effect": effect}]}}

    assert is_forbidden(agent.patch, f"{NODES}/a", protection("NoExecute"))
    assert is_forbidden(agent.patch, f"{NODES}/b", protection("NoSchedule"))
    agent.patch(f"{NODES}/a", protection("NoSchedule"))
    agent.patch(f"{NODES}/a", lifted)


def test_the_reporter_lifts_the_taint_of_protection_that_a_dead_agent_left(api, fleet, reporter):
    for name, age in {"dead": 600, "alive": 60}.items():
        fleet.join(name)
        taint = {"key": objects.PROTECTION_TAINT, "effect": "NoSchedule", "timeAdded": objects.stamp(ago=age)}
        api.patch(f"{NODES}/{name}", {"spec": {"taints": [taint]}})
    eventually(lambda: "taints" not in api.get(f"{NODES}/dead")["spec"])
    assert api.get(f"{NODES}/alive")["spec"]["taints"]
    [event] = eventually(lambda: api.items("/api/v1/events?fieldSelector=reason=AbandonedTaintLifted"))
    assert event["involvedObject"]["name"] == "dead" and "memory limit" in event["message"]
    eventually(lambda: reporter.metrics().one("tare_reporter_abandoned_taints_total", taint=taint["key"]) == 1)


def test_the_reporter_may_only_lift_its_taint(cluster, fleet):
    fleet.join("a", taints=["theirs", objects.TAINT])
    reporter = cluster.client(cluster.token("tare-reporter"))
    for change in [
        {"spec": {"taints": None}},
        {"spec": {"taints": [{"key": "theirs", "effect": "NoExecute"}]}},
        {"spec": {"taints": [{"key": "theirs", "effect": "NoSchedule"}], "unschedulable": True}},
        {"metadata": {"labels": {"x": "y"}}},
    ]:
        assert is_forbidden(reporter.patch, f"{NODES}/a", change)
    reporter.patch(f"{NODES}/a", [{"op": "remove", "path": "/spec/taints/1"}])
    assert is_forbidden(reporter.patch, f"{NODES}/a", {"metadata": {"annotations": {"x": "y"}}})
    assert is_forbidden(reporter.patch, f"{NODES}/a/status", {"status": objects.readiness(False)})
    assert is_forbidden(reporter.create, POLICIES, objects.policy())
    assert is_forbidden(reporter.get, "/api/v1/pods?watch=true") and is_forbidden(reporter.get, "/api/v1/secrets")


def test_a_sizing_cannot_name_a_target_elsewhere(api, space):
    strict = path(space, "workloadsizings") + "?fieldValidation=Strict"
    for target in [{"name": "../../default/statefulsets/x"}, {"name": "x", "namespace": "default"}]:
        with pytest.raises(Refused, match="target"):
            api.create(strict, objects.sizing(roles={"agent": {"target": target}}))


def test_namespaces_limit_sizing_and_its_rights(cluster, api, fleet, space, start_reporter):
    def install(*values):
        chart = ["template", ROOT / "deploy/helm", "-n", "tare-system", "--kube-version=1.34.0"]
        cluster.kubectl("delete", "clusterrolebinding/tare-sizing", "--ignore-not-found")
        manifests = run_program(HELM, *chart, "-s", "templates/reporter-access.yaml", *values).stdout
        cluster.kubectl("apply", "-f", "-", input=manifests)

    install("--set", f"reporter.namespaces={{{space}}}")
    try:
        fleet.join("a")
        for each in (space, "default"):
            api.create(path(each, "workloadsizings"), objects.sizing())
        start_reporter(f"--namespace={space}")
        assert eventually(lambda: condition(api.get(path(space, "workloadsizings", "vald")), "Valid"))[0] == "True"
        assert "status" not in api.get(path("default", "workloadsizings", "vald"))
        assert is_forbidden(cluster.client(cluster.token("tare-reporter")).get, path("default", "statefulsets"))
        for pod in ("any", "any/resize"):
            assert is_forbidden(
                cluster.client(cluster.token("tare-reporter")).patch, path("default", "pods", pod), {"a": 1}
            )
    finally:
        api.delete(path("default", "workloadsizings"))
        install()


def test_sizings_share_one_watch_of_each_kind(cluster, api, space, reporter):
    before = len(cluster.reporter_requests())
    for name in "abc":
        api.create(path(space, "workloadsizings"), objects.sizing(name))
        eventually(lambda name=name: api.get(path(space, "workloadsizings", name))["status"])

    def watched():
        asked = cluster.reporter_requests()[before:]
        return sorted(uri.split("?")[0] for verb, uri in asked if verb == "watch" and "/apps/" in uri)

    eventually(lambda: watched() == [f"/apis/apps/v1/{each}" for each in ("daemonsets", "deployments", "statefulsets")])


def top(kubeconfig, **options):
    return tare("top", f"--kubeconfig={kubeconfig}", **options)


def test_tls_is_verified_unless_the_kubeconfig_says_otherwise(cluster):
    user = {"token": cluster.api.token}
    stranger = {"certificate-authority": f"{cluster.folder}/client.crt"}
    misnamed = {"certificate-authority": str(cluster.authority), "tls-server-name": "other.invalid"}
    for settings in (stranger, misnamed, {"insecure-skip-tls-verify": False}):
        assert "not trusted" in top(cluster.write_kubeconfig(user, **settings), status=1).stderr
    top(cluster.write_kubeconfig(user, **{"insecure-skip-tls-verify": True}))


def test_client_certificates_and_exec_plugins_work(cluster):
    files = {"client-certificate": "client.crt", "client-key": "client.key"}
    top(cluster.write_kubeconfig(files))
    inline = {
        f"{key}-data": base64.b64encode((cluster.folder / name).read_bytes()).decode() for key, name in files.items()
    }
    top(cluster.write_kubeconfig(inline))
    answer = json.dumps({"kind": "ExecCredential", "status": {"token": cluster.api.token}})
    plugin = {"command": "sh", "args": ["-c", 'echo "$ANSWER"'], "env": [{"name": "ANSWER", "value": answer}]}
    top(cluster.write_kubeconfig({"exec": plugin}))
    assert "401" in top(cluster.write_kubeconfig({"token": "wrong"}), status=1).stderr
