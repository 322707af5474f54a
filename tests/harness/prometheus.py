"""A real Prometheus whose history is written beforehand."""

import contextlib

from .process import Process, fetch
from .tools import DEBIAN, eventually, free_port, run


@contextlib.contextmanager
def prometheus_with(folder, lines):
    """Yields its port. `lines` are in the OpenMetrics format, with times."""
    (folder / "series").write_text("\n".join([*lines, "# EOF\n"]))
    backfill = ["tsdb", "create-blocks-from", "--max-block-duration=500h", "openmetrics"]
    run(DEBIAN / "promtool", *backfill, folder / "series", folder / "data")
    port = free_port()
    flags = ["--config.file=/dev/null", f"--storage.tsdb.path={folder}/data", f"--web.listen-address=127.0.0.1:{port}"]
    server = Process(folder / "log", DEBIAN / "prometheus", *flags)
    try:
        eventually(lambda: fetch(port, "/-/ready"))
        yield port
    finally:
        server.kill()
