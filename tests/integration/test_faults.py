"""The reporter behind a proxy that breaks things, and beside a second replica."""

import json
import signal
import threading

import pytest

from harness import proxy as faults
from harness.api import NODES, POLICIES, REPORTS, path
from harness.idle import wait_until_idle
from harness.objects import PROTECTION_TAINT, policy, sizing, stamp
from harness.tools import eventually
from harness.vald import Vald

QUICK = ["--lease-duration=4s", "--watch-timeout=2s"]
LIST = r"GET /api/v1/nodes\?limit"
WATCH = r"GET /api/v1/nodes\?.*watch"
GRANT = "PATCH .*/reservationpolicies/workers/status"
ORDER = "(POST|PATCH) .*/nodereports"


def begin(fleet, names):
    fleet.join(*names)
    fleet.api.create(POLICIES, policy())
    fleet.pending(*names)


def finish(fleet, names):
    """One node at a time, each on its first attempt."""
    for name in names:
        fleet.wait_for_grants(name)
        assert fleet.spec(name)["leave"]["attempt"] == 1
        fleet.answer(name, "InSync")
    fleet.wait_for("Ready", "True", "InSync")


FAULTS = {
    "5xx on a list": (LIST, faults.reply(503)),
    "5xx on a write": (GRANT, faults.reply(500)),
    "a conflict": (GRANT, faults.reply(409)),
    "a list cut short": (LIST, faults.cut_short),
    "an event cut short": (WATCH, faults.cut_short),
    "a page that is not JSON": (LIST, faults.reply(200, "<html>")),
    "a silent watch": (WATCH, faults.silence),
    "a lost reply to a grant": (GRANT, faults.lose_reply),
    "a lost reply to an order": (ORDER, faults.lose_reply),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_rollout_outlives(fault, fleet, proxy, start_reporter):
    proxy.inject(*FAULTS[fault], times=1 if "silent" in fault else 2)
    start_reporter(*QUICK, port=proxy.port)
    begin(fleet, "ab")
    finish(fleet, "ab")
    assert not proxy.faults


@pytest.mark.parametrize("gone", [faults.reply(410), faults.gone_in_the_stream], ids=["status", "event"])
def test_after_410_it_lists_again_and_drops_what_vanished(gone, api, fleet, proxy, start_reporter):
    reporter = start_reporter(port=proxy.port)
    begin(fleet, "ab")
    reporter.child.send_signal(signal.SIGSTOP)
    proxy.inject(WATCH, gone)
    proxy.break_connections()
    api.delete(f"{NODES}/b")
    reporter.child.send_signal(signal.SIGCONT)
    eventually(lambda: fleet.policy()["status"]["nodes"]["total"] == 1)
    assert len(proxy.times(LIST)) == 2


def test_trouble_with_sizings_holds_no_rollout_up(api, space, fleet, proxy, start_reporter):
    proxy.inject("/namespaces/deleted/", faults.reply(403), times=1000)
    proxy.inject("/statefulsets/", faults.reply(500), times=1000)
    for name in "abcdefgh":
        api.create(path(space, "workloadsizings"), sizing(name))
    start_reporter(f"--namespace={space},deleted", port=proxy.port)
    eventually(lambda: len(proxy.times("/statefulsets/")) > 3)
    begin(fleet, "ab")
    finish(fleet, "ab")


def test_a_lifted_taint_is_counted_though_the_nodes_report_cannot_be_written(api, fleet, proxy, start_reporter):
    proxy.inject(ORDER, faults.reply(500), times=1000)
    fleet.join("dead")
    taint = {"key": PROTECTION_TAINT, "effect": "NoSchedule", "timeAdded": stamp(ago=600)}
    api.patch(f"{NODES}/dead", {"spec": {"taints": [taint]}})
    reporter = start_reporter(port=proxy.port)
    eventually(lambda: reporter.metrics().one("tare_reporter_abandoned_taints_total", taint=PROTECTION_TAINT) == 1)
    assert proxy.times(ORDER) and "taints" not in api.get(f"{NODES}/dead")["spec"]


def test_a_sizing_whose_request_hangs_delays_no_grant(api, space, fleet, proxy, start_reporter):
    released = threading.Event()
    proxy.inject("/statefulsets/", lambda exchange: released.wait() and faults.forward(exchange), times=1000)
    for name in "abcdefgh":
        api.create(path(space, "workloadsizings"), sizing(name))
    start_reporter("--lease-duration=1h", port=proxy.port)  # a request may then take twelve minutes
    try:
        eventually(lambda: proxy.times("/statefulsets/"))
        begin(fleet, "ab")
        finish(fleet, "ab")
    finally:
        proxy.faults.clear()
        released.set()


def test_a_reporter_killed_after_a_write_does_not_take_it_for_a_revert(api, space, fleet, proxy, start_reporter):
    def die_once_it_lands(exchange):
        faults.lose_reply(exchange)
        first.kill()

    first = start_reporter(*QUICK, port=proxy.port)
    vald = Vald(api, space)
    fleet.join("a")
    vald.install()
    vald.size(sizing())
    vald.wait_for("Ready", "True", "Applied")
    proxy.inject("PATCH .*/statefulsets/", die_once_it_lands)
    fleet.join("b")
    first.child.wait(30)
    fleet.join("c")
    start_reporter(*QUICK)
    eventually(lambda: vald.replicas() == 6)


def test_it_waits_as_long_as_a_429_asks(proxy, start_reporter):
    proxy.inject(LIST, faults.reply(429, "Too many requests", **{"Retry-After": "2"}))
    start_reporter(port=proxy.port)
    first, second = proxy.times(LIST)
    assert second - first >= 2


def test_it_waits_for_a_slow_list_however_short_its_lease(proxy, start_reporter):
    proxy.inject(LIST, faults.delay(4))
    start_reporter(*QUICK, port=proxy.port)
    assert len(proxy.times(LIST)) == 1


def test_it_outlives_a_restart_of_the_api_server(cluster, fleet, start_reporter):
    start_reporter(*QUICK)
    begin(fleet, "ab")
    fleet.wait_for_grants("a")
    cluster.server.kill()
    cluster.server.start()
    cluster.wait_until_ready()
    finish(fleet, "ab")


def test_it_takes_up_a_rotated_token_and_logs_none(cluster, api, fleet, start_reporter, tmp_path):
    secrets = path("tare-system", "secrets")
    api.create(secrets, {"metadata": {"name": "anchor"}})
    tokens = [cluster.token("tare-reporter", ("Secret", "anchor")), cluster.token("tare-reporter")]
    (tmp_path / "token").write_text(tokens[0])
    reporter = start_reporter(*QUICK, "--log-level=debug", "--log-format=json", user={"tokenFile": f"{tmp_path}/token"})
    api.delete(secrets)
    eventually(lambda: " 401 " in reporter.log)
    (tmp_path / "token").write_text("")
    eventually(lambda: "holds no token" in reporter.log)
    (tmp_path / "token").write_text(tokens[1])
    begin(fleet, "a")
    finish(fleet, "a")
    assert not any(token in reporter.log for token in tokens)
    assert all(json.loads(line).keys() == {"time", "level", "message"} for line in reporter.log.splitlines())


def test_a_node_made_again_under_its_name_inherits_nothing(api, fleet, reporter):
    begin(fleet, "a")
    fleet.wait_for_grants("a")
    api.delete(f"{NODES}/a")
    fleet.join("a")
    uid = api.get(f"{NODES}/a")["metadata"]["uid"]
    eventually(lambda: fleet.spec("a")["nodeUID"] == uid and "leave" not in fleet.spec("a"))
    eventually(lambda: fleet.pending("a") or fleet.spec("a")["leave"]["nodeUID"] == uid)


def test_a_malformed_report_harms_no_other_node(api, fleet, reporter):
    fleet.join("z")
    eventually(lambda: fleet.spec("z"))
    huge = 2**63 - 1
    nonsense = {"attempt": -huge, "capacity": {"cpuMillis": huge}, "workloads": [{"memoryBytes": huge}, {}]}
    api.patch(f"{REPORTS}/z/status", {"status": nonsense})
    api.patch(f"{REPORTS}/z", {"spec": {"policy": {"values": {"x": [[None]]}}, "leave": {"attempt": huge}}})
    begin(fleet, "a")
    eventually(lambda: "leave" not in fleet.spec("z") and fleet.spec("a")["leave"])
    eventually(lambda: fleet.policy()["status"]["nodes"]["unknown"] == 1)


def test_a_new_leader_honours_the_grants_of_a_killed_one(fleet, start_reporter):
    first = start_reporter(*QUICK)
    eventually(first.leads)
    second = start_reporter(*QUICK)
    begin(fleet, "abc")
    fleet.wait_for_grants("a")
    assert not second.leads()
    first.kill()
    wait_until_idle(second, fleet.api)
    assert fleet.granted() == ["a"]
    finish(fleet, "abc")


def test_a_leader_cut_off_from_its_lease_stops_writing_before_the_next_starts(cluster, fleet, proxy, start_reporter):
    other = faults.Proxy(cluster)
    first = start_reporter(*QUICK, port=proxy.port)
    eventually(first.leads)
    second = start_reporter(*QUICK, port=other.port)
    proxy.inject("/leases", faults.reply(503), times=1000)
    names = (f"n{i}" for i in range(10_000))
    eventually(lambda: fleet.join(next(names)) or other.times(ORDER))
    eventually(lambda: not first.leads())
    wait_until_idle(second, fleet.api)
    assert max(proxy.times(ORDER)) < min(other.times(ORDER))
    other.close()
