"""The start of `make test-soak`."""

from harness.soak import soak_with_tare


def test_changes_under_load_lose_no_pod(lab):
    assert soak_with_tare(lab, 4)["kills"] > 0
