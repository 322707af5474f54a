"""What the image holds besides the programs."""

import zoneinfo

from harness.tools import BIN, ROOT, run


def test_the_image_has_every_time_zone_within_itself(tmp_path):
    run(ROOT / "scripts/image-tree", BIN.parent, tmp_path)
    zones = [tmp_path / "usr/share/zoneinfo" / name for name in zoneinfo.available_timezones() - {"localtime"}]
    assert len(zones) > 400
    assert [zone for zone in zones if not (zone.is_file() and zone.resolve().is_relative_to(tmp_path))] == []
