"""The reporter gives leave through a real API server, as its real service account."""

import time

import pytest

from harness.api import NODES, POLICIES, REPORTS, path
from harness.objects import TAINT, node, policy
from harness.tools import eventually, holds, tare


@pytest.fixture
def approve(cluster):
    return lambda *what, **options: tare("approve", f"--kubeconfig={cluster.kubeconfig}", *what, **options)


def test_with_no_policy_a_node_gets_a_report_and_nothing_else(api, fleet, reporter):
    fleet.join("a")
    uid = api.get(f"{NODES}/a")["metadata"]["uid"]
    assert eventually(lambda: fleet.spec("a")) == {"nodeUID": uid}
    assert api.get(f"{REPORTS}/a")["metadata"]["ownerReferences"][0]["uid"] == uid


def test_the_first_goes_alone_then_the_budget_counts_nodes_that_are_not_ready(cluster, api, fleet, reporter):
    fleet.join(*"abcdef")
    api.create(POLICIES, policy(rollout={"maxUnavailable": "50%"}))
    fleet.pending(*"abcdef")
    fleet.wait_for_leave("a")
    fleet.set_ready("f", False)
    holds(lambda: fleet.with_leave() == ["a"])
    fleet.answer("a", "InSync")
    fleet.wait_for_leave("b", "c")
    fleet.set_ready("f", True)
    fleet.wait_for_leave("b", "c", "d")
    for name in "bcdef":
        eventually(lambda name=name: name in fleet.with_leave())
        fleet.answer(name, "InSync")
    cluster.kubectl("wait", "--for=condition=Ready", "reservationpolicy/workers")
    assert fleet.policy()["status"]["nodes"].items() >= {"total": 6, "inSync": 6, "pending": 0}.items()
    assert reporter.metrics().all("tare_rollout_nodes", policy="workers")
    assert eventually(lambda: [each["reason"] for each in api.items(path("default", "events"))]) == ["RolledOut"]
    eventually(lambda: all("leave" not in fleet.spec(name) for name in "abcdef"))
    writes = cluster.reporter_writes()
    api.patch(f"{NODES}/a", {"metadata": {"annotations": {"unrelated": "x"}}})
    fleet.answer("b", "InSync")
    holds(lambda: cluster.reporter_writes() == writes)
    reporter.stop()
    reporter.start()
    eventually(reporter.leads)
    holds(lambda: cluster.reporter_writes() == writes)


def test_existing_nodes_wait_for_approval_and_new_ones_do_not(api, fleet, reporter, approve):
    fleet.join("a", "b", pool="old")
    api.create(POLICIES, policy(mode="NewNodes"))
    fleet.pending("a", "b")
    fleet.wait_for("Progressing", "False", "AwaitingApproval")
    time.sleep(1.1)  # creation times are whole seconds
    fleet.join("c")
    fleet.pending("c")
    fleet.wait_for_leave("c")
    fleet.answer("c", "InSync")
    assert "typo" in approve("b", "typo", status=2).stderr
    holds(lambda: fleet.with_leave() == [])
    approve("b")
    fleet.wait_for_leave("b")
    fleet.answer("b", "InSync")
    approve("-l", "pool=old")
    fleet.wait_for_leave("a")


def test_a_node_that_comes_under_a_policy_late_is_not_new(api, fleet, start_reporter, approve):
    start_reporter("--taint-deadline=1s")
    api.create(POLICIES, policy(mode="NewNodes", preset="vke", nodeSelector={"matchLabels": {"pool": "x"}}))
    time.sleep(1.1)
    fleet.join("a")
    time.sleep(2.1)
    api.patch(f"{NODES}/a", {"metadata": {"labels": {"pool": "x"}}})
    fleet.pending("a")
    fleet.wait_for("Progressing", "False", "AwaitingApproval")
    approve("a")
    fleet.wait_for_leave("a")


def test_pause_and_hold_withhold_leave_that_is_not_yet_used(api, fleet, reporter):
    fleet.join("a", "b")
    api.create(POLICIES, policy())
    fleet.pending("a", "b")
    fleet.wait_for_leave("a")
    fleet.edit(rollout={"paused": True})
    fleet.wait_for_leave()
    fleet.edit(rollout={"paused": False})
    fleet.wait_for_leave("a")
    api.patch(f"{NODES}/a", {"metadata": {"annotations": {"tare.dev/hold": "true"}}})
    fleet.wait_for_leave()
    holds(lambda: fleet.with_leave() == [])


def test_a_failure_halts_until_the_policy_is_edited_and_a_blocked_node_holds_nobody_up(api, fleet, reporter):
    fleet.join(*"abc")
    api.create(POLICIES, policy())
    fleet.pending(*"abc")
    fleet.wait_for_leave("a")
    fleet.answer("a", "Blocked")
    fleet.wait_for_leave("b")
    fleet.answer("b", "Failed")
    fleet.wait_for("Halted", "True", "NodeFailed")
    holds(lambda: fleet.with_leave() == [])
    fleet.edit(preset="gke")
    fleet.pending(*"abc")
    fleet.wait_for_leave("a")


def test_observe_pause_and_hold_stop_changes_and_restore_uses_the_budget(api, fleet, reporter):
    fleet.join(*"abc")
    api.patch(f"{NODES}/a", {"metadata": {"annotations": {"tare.dev/hold": "true"}}})
    api.create(POLICIES, policy(mode="Observe"))
    fleet.pending(*"abc")
    fleet.wait_for("Progressing", "False", "Observing")
    fleet.edit(rollout={"mode": "Restore", "paused": True})
    fleet.pending(*"abc")
    fleet.wait_for("Progressing", "False", "Paused")
    assert fleet.with_leave() == []
    fleet.edit(rollout={"paused": False})
    fleet.wait_for_leave("b")
    assert "values" not in fleet.spec("b")["policy"]


def test_min_ready_seconds_pass_between_two_nodes(api, fleet, reporter):
    fleet.join("a", "b")
    api.create(POLICIES, policy(rollout={"minReadySeconds": 2}))
    fleet.pending("a", "b")
    fleet.wait_for_leave("a")
    ended = time.monotonic()
    fleet.answer("a", "InSync")
    fleet.wait_for_leave("b")
    assert time.monotonic() - ended >= 2


def test_a_drifted_node_returns_to_its_own_revision(api, fleet, reporter):
    fleet.join("a")
    api.create(POLICIES, policy(mode="NewNodes"))
    fleet.answer("a", "Drifted", appliedRevision="earlier")
    fleet.wait_for_leave("a")
    assert fleet.spec("a")["leave"]["revision"] == "earlier"


def test_the_highest_priority_wins_and_a_tie_changes_nothing(api, fleet, reporter):
    fleet.join("a", pool="x")
    api.create(POLICIES, policy())
    api.create(POLICIES, policy("other", preset="gke", nodeSelector={"matchLabels": {"pool": "x"}}))
    fleet.wait_for("Conflict", "True", "PriorityTie")
    eventually(lambda: "policy" not in fleet.spec("a"))
    fleet.edit("other", priority=1)
    eventually(lambda: fleet.spec("a")["policy"]["name"] == "other")


def test_an_old_report_counts_as_unknown(api, fleet, reporter):
    fleet.join("a")
    api.create(POLICIES, policy())
    fleet.answer("a", "InSync")
    fleet.wait_for("Ready", "True", "InSync")
    fleet.answer("a", "InSync", ago=3600)
    eventually(lambda: reporter.metrics().one("tare_rollout_nodes", state="Unknown") == 1)


def test_tainted_nodes_need_no_budget_once_proven_and_are_freed_in_any_state(api, fleet, reporter):
    api.create(POLICIES, policy())
    fleet.join(*"abcd", taints=["theirs", TAINT])
    fleet.pending(*"abcd")
    fleet.wait_for_leave("a")
    assert all(map(fleet.has_taint, "abcd"))
    fleet.answer("a", "InSync")
    fleet.wait_for_leave(*"bcd")
    for name, state in zip("bcd", ["InSync", "Blocked", "Failed"], strict=True):
        fleet.answer(name, state)
    eventually(lambda: not any(map(fleet.has_taint, "abcd")))
    assert api.get(f"{NODES}/d")["spec"]["taints"] == [{"key": "theirs", "effect": "NoSchedule"}]


def test_the_taint_goes_at_the_deadline_with_no_agent(api, fleet, start_reporter):
    start_reporter("--taint-deadline=2s")
    api.create(POLICIES, policy())
    twice = node("a", taints=[TAINT, "theirs"])
    twice["spec"]["taints"].append({"key": TAINT, "effect": "NoExecute"})
    api.create(NODES, twice)
    eventually(lambda: not fleet.has_taint("a"))


def test_a_silent_grant_stalls_and_keeps_its_place_until_the_node_goes(api, fleet, reporter):
    fleet.join("a", "b")
    api.create(POLICIES, policy())
    fleet.pending("a", "b")
    fleet.wait_for_leave("a")
    long_ago = {"op": "replace", "path": "/status/grants/0/grantedAt", "value": "2020-01-01T00:00:00Z"}
    api.patch(f"{POLICIES}/workers/status", [long_ago])
    fleet.wait_for("Stalled", "True", "NoAnswer")
    assert fleet.with_leave() == ["a"]
    api.delete(f"{NODES}/a")
    eventually(lambda: "b" in fleet.with_leave())
