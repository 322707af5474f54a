"""An adaptive policy under the real reporter: what it learns, stores and rolls out."""

import time

import pytest

from harness import objects
from harness.api import NODES, POLICIES, REPORTS, Refused, path
from harness.histories import daemons
from harness.idle import wait_until_idle
from harness.objects import policy
from harness.tools import DEBIAN, MI, eventually, run, tare

QUICK = "--recommend-interval=1s"


@pytest.fixture
def reporter(start_reporter):
    return start_reporter(QUICK)


def learned(fleet):
    return fleet.policy()["status"]["recommendation"]


def wait_for(fleet, reason):
    return eventually(lambda: learned(fleet)["reason"] == reason and learned(fleet))


def events(api, reason):
    return [each["message"] for each in api.items(path("default", "events")) if each["reason"] == reason]


def test_recommend_writes_only_status_and_its_history_outlives_the_nodes(api, fleet, reporter):
    fleet.join("a", "b", "leaks")
    api.create(POLICIES, policy(preset="eks", adaptive={}))
    assert "rules" not in wait_for(fleet, "TooLittleHistory")
    revision = fleet.policy()["status"]["revision"]
    leak = daemons(a_day=90) | {"services": [{"name": "logs.service", "memoryBytes": 900 * MI}]}
    for name, history in {"a": daemons(), "b": daemons(), "leaks": leak}.items():
        fleet.answer(name, "InSync", daemons=history)
    told = eventually(lambda: events(api, "DaemonsOutlier"))[0]
    assert "leaks is an outlier" in told and "the largest there is logs.service" in told
    metrics = eventually(
        lambda: reporter.metrics().one("tare_recommendation_outlier", node="leaks") and reporter.metrics()
    )
    run(DEBIAN / "promtool", "check", "metrics", input=metrics.text)
    amounts = [
        metrics.one("tare_recommendation_memory_bytes", value=each) for each in ("needed", "recommended", "reserved")
    ]
    assert amounts == [940 * MI, 1190 * MI, 1465 * MI]

    api.delete(NODES)
    api.delete(REPORTS)
    fleet.join("new")
    fleet.answer("new", "InSync", daemons=daemons(base=300, days=0, counts=[10]))
    eventually(lambda: (learned(fleet)["nodes"], learned(fleet)["reportingNodes"]) == (1, 1))
    assert learned(fleet)["largestNode"]["needed"]["memoryBytes"] == 940 * MI
    assert (learned(fleet)["reason"], fleet.policy()["status"]["revision"]) == ("RecommendOnly", revision)
    fleet.edit(adaptive=None)
    eventually(lambda: "recommendation" not in fleet.policy()["status"])


def test_a_raise_is_a_revision_that_waits_for_a_halt_takes_a_canary_and_survives_the_reporter(api, fleet, reporter):
    fleet.join("a", "b")
    api.create(POLICIES, policy(memory={"base": "600Mi"}, adaptive={"mode": "Apply"}, rollout={"maxUnavailable": 2}))
    fleet.pending("a", "b")
    fleet.wait_for_grants("a")
    fleet.answer("a", "Failed", reason="RolledBack")
    fleet.wait_for("Halted", "True", "NodeFailed")
    first = fleet.policy()["status"]["revision"]
    for name in "ab":
        api.patch(f"{REPORTS}/{name}/status", {"status": {"daemons": daemons(days=1)}})
    assert "halted" in wait_for(fleet, "RolloutBusy")["message"] and fleet.policy()["status"]["revision"] == first

    fleet.answer("b", "InSync")
    eventually(lambda: fleet.policy()["status"]["nodes"]["inSync"] == 1)
    api.delete(f"{NODES}/a")
    [message] = eventually(lambda: events(api, "ReservationRaised"))
    assert "memory 600Mi -> 1.16Gi" in message
    second = eventually(lambda: {fleet.spec("b")["policy"]["revision"]} - {first}).pop()
    assert fleet.spec("b")["policy"]["values"]["memory"]["perPod"] == "5Mi"
    fleet.join("c")
    fleet.pending("b", "c")
    fleet.wait_for_grants("b")
    assert fleet.policy()["metadata"]["generation"] == 1

    reporter.stop()
    for name in "bc":
        api.patch(f"{REPORTS}/{name}/status", {"status": {"daemons": None}})
    reporter.start()
    eventually(lambda: learned(fleet)["reportingNodes"] == 0)
    wait_until_idle(reporter, api)
    assert fleet.policy()["status"]["revision"] == fleet.spec("c")["policy"]["revision"] == second
    fleet.edit(adaptive={"mode": "Recommend"})
    eventually(lambda: fleet.spec("c")["policy"]["revision"] == first and "applied" not in learned(fleet))


def test_a_lowering_waits_for_every_report_and_restarts_no_node_that_is_not_new(api, fleet, reporter):
    api.create(POLICIES, policy(mode="NewNodes", memory={"base": "4Gi"}, adaptive={"mode": "Apply"}))
    time.sleep(1.1)  # creation times are whole seconds
    fleet.join("a", "b")
    fleet.join("windows", **{"kubernetes.io/os": "windows"})
    fleet.answer("b", "InSync", ago=3600, daemons=daemons())
    fleet.answer("a", "InSync", daemons=daemons())
    assert "b has no recent history" in wait_for(fleet, "ReportsMissing")["message"]
    fleet.answer("b", "InSync", daemons=daemons(base=-30))
    eventually(lambda: "b reports less memory than a kubelet needs" in learned(fleet)["message"])
    first = fleet.policy()["status"]["revision"]
    fleet.answer("b", "InSync", daemons=daemons())
    assert "memory 4Gi -> 3.01Gi" in eventually(lambda: events(api, "ReservationLowered"))[0]
    wait_for(fleet, "ChangedRecently")
    assert fleet.policy()["status"]["revision"] != first
    fleet.pending("a", "b")
    wait_until_idle(reporter, api)
    assert fleet.granted() == []


def test_what_was_learned_goes_into_git_with_no_new_revision_and_an_edit_wins(cluster, api, fleet, reporter):
    flag = f"--kubeconfig={cluster.kubeconfig}"
    fleet.join("a", "b")
    api.create(POLICIES, policy(preset="gke", maxPods=60, adaptive={"mode": "Apply", "memory": {"min": "1Gi"}}))
    assert "no policy has learned" in tare("recommend", flag, "-o", "learned", status=3).stderr
    first = eventually(lambda: fleet.policy()["status"]["revision"])
    for name in "ab":
        fleet.answer(name, "InSync", daemons=daemons())
    second = eventually(lambda: {fleet.policy()["status"]["revision"]} - {first}).pop()
    assert "a node has run 50 pods, and spec.maxPods is 60" in eventually(lambda: events(api, "NearMaxPods"))[0]

    cluster.kubectl("apply", "-f", "-", input=tare("recommend", flag, "-o", "learned").stdout)
    assert eventually(lambda: learned(fleet)["applied"]["edited"] and learned(fleet)["applied"]).keys() == {
        "edited",
        "since",
    }
    assert fleet.policy()["status"]["revision"] == second
    fleet.edit(memory=None)
    fleet.edit(memory={"base": "6Gi"})
    eventually(lambda: fleet.spec("a")["policy"]["values"]["memory"]["base"] == "6Gi")
    eventually(lambda: learned(fleet)["largestNode"]["reserved"]["memoryBytes"] == 6144 * MI)
    assert "was edited" in learned(fleet)["message"]


def test_nodes_that_move_to_another_policy_take_their_history_along(api, fleet, reporter):
    fleet.join("a", "b", heavy="yes")
    fleet.join("light")
    api.create(POLICIES, policy(preset="eks", adaptive={}))
    for name, base in {"a": 5000, "b": 5000, "light": 500}.items():
        fleet.answer(name, "InSync", daemons=daemons(base=base))
    eventually(lambda: learned(fleet)["largestNode"]["needed"]["memoryBytes"] == 5440 * MI)
    api.create(POLICIES, policy("heavy", preset="eks", priority=1, nodeSelector={"matchLabels": {"heavy": "yes"}}))
    eventually(lambda: learned(fleet)["nodes"] == 1)
    assert learned(fleet)["largestNode"]["needed"]["memoryBytes"] == 940 * MI


@pytest.mark.parametrize(
    "adaptive", [{"minHistory": "400h"}, {"exclude": ["monday"]}, {"mode": "Auto"}, {"memory": {"max": "8GB"}}]
)
def test_the_api_server_refuses_a_slip(api, adaptive):
    with pytest.raises(Refused, match="adaptive"):
        api.create(POLICIES, objects.policy(preset="eks", adaptive=adaptive))


def test_the_api_server_takes_days_up_to_the_history_that_is_kept(api):
    def create(length):
        return api.create(POLICIES + "?dryRun=All", objects.policy(preset="eks", adaptive={"minHistory": length}))

    for length in ["14d", "13d24h", "0.5d", "1.5h"]:
        assert create(length)["spec"]["adaptive"]["minHistory"] == length
    for length in ["15d", "14d1s", "14.5d"]:
        with pytest.raises(Refused, match="at most 14d"):
            create(length)
