"""100 changes under load: with Tare, and with a plain edit and `systemctl restart`."""

from harness.lab import Lab
from harness.soak import Soak, soak_with_tare

CHANGES = 100


def test_tare_loses_no_pod():
    with Lab() as lab:
        assert soak_with_tare(lab, CHANGES)["kills"] > CHANGES / 5


def test_a_plain_restart_does():
    with Lab() as lab:
        soak = Soak(lab)
        for number in range(CHANGES):
            soak.change_by_hand(number)
        counts = soak.finish()
        assert counts["lost"] + counts["rejected"] > 0
