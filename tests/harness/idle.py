"""Waits for proof that a daemon has acted, so that a test can then assert what it did not do."""

from .tools import eventually


def has_caught_up(metrics, get):
    """Whether a reporter had nothing to do when `metrics` were scraped, and had seen every object that `get` reads.

    A deletion leaves no object, so a test first waits for one of its effects."""
    assert metrics.one("tare_reporter_leader") == 1
    assert metrics.all("tare_reporter_queue_depth") == [0, 0]
    for name, labels, seen in metrics.series:
        if name == "tare_reporter_watch_resource_version":
            versions = [int(each["metadata"]["resourceVersion"]) for each in get(labels["path"])["items"]]
            assert seen >= max(versions, default=0), f"the watch of {labels['path']} is behind"
    return True


def wait_until_idle(reporter, api, **patience):
    eventually(lambda: has_caught_up(reporter.metrics(), api.get), **patience)


def wait_for_checks(agent, checks=1):
    """Until the agent, or a lab's node, has begun and ended so many checks of its node, and reported them."""
    # One may be under way now, and the last is counted before it is reported.
    wanted = eventually(lambda: agent.metrics().one("tare_node_checks_total")) + checks + 2
    eventually(lambda: agent.metrics().one("tare_node_checks_total") >= wanted)
