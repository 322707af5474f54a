import itertools

import pytest

from harness.api import NODES, POLICIES, REPORTS, path
from harness.cluster import Cluster
from harness.fleet import Fleet
from harness.process import Daemon
from harness.proxy import Proxy

_spaces = itertools.count()


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("cluster")) as started:
        started.install()
        started.start_controllers()
        yield started


@pytest.fixture
def api(cluster):
    yield cluster.api
    for collection in (POLICIES, NODES, REPORTS, path("default", "events"), path("tare-system", "leases")):
        cluster.api.delete(collection)


@pytest.fixture
def space(api):
    name = f"space-{next(_spaces)}"
    api.create("/api/v1/namespaces", {"metadata": {"name": name}})
    yield name
    for plural in ("workloadsizings", "statefulsets", "deployments", "daemonsets", "pods"):
        api.delete(path(name, plural))


@pytest.fixture
def fleet(api):
    return Fleet(api)


@pytest.fixture
def proxy(cluster):
    started = Proxy(cluster)
    yield started
    started.close()


@pytest.fixture
def daemon(api, tmp_path):
    """Starts daemons. Each that is still running at the end must stop cleanly on SIGTERM."""
    started = []

    def start(program, kubeconfig, *flags):
        started.append(Daemon(tmp_path, program, kubeconfig, *flags))
        return started[-1]

    yield start
    statuses = [each.stop() for each in started]
    for each in started:
        print(each.log)
    assert set(statuses) <= {0, -9}


@pytest.fixture
def start_reporter(cluster, daemon):
    def start(*flags, port=None, user=None):
        kubeconfig = cluster.write_kubeconfig(user or {"token": cluster.token("tare-reporter")}, port)
        return daemon("tare-reporter", kubeconfig, *flags).ready()

    return start


@pytest.fixture
def reporter(start_reporter):
    return start_reporter()
