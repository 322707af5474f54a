"""The command beside kubectl, on the same kubeconfig: where one connects, so does the other."""

import base64
import json
import os
import pty
import socket
import subprocess
import sys

import pytest

from harness import proxy as faults
from harness.cluster import make_certificate
from harness.process import Process
from harness.tools import BIN, K8S, TARE, eventually, free_port, run

NODES = r"GET /api/v1/nodes\?"
NAME = "api.tare.test"
PLAIN = {key: value for key, value in os.environ.items() if not key.lower().endswith("_proxy")}


def commands(kubeconfig):
    flag = f"--kubeconfig={kubeconfig}"
    return [[K8S / "kubectl", "get", "--raw=/api/v1/nodes?limit=1", flag], [TARE, "top", flag]]


def both(kubeconfig, status=0, within=(), **variables):
    """Runs kubectl and then Tare, which must end alike. Returns what each said on standard error."""
    options = {"status": status, "env": PLAIN | variables, "stdin": subprocess.DEVNULL}
    return [run(*within, *command, **options).stderr for command in commands(kubeconfig)]


@pytest.fixture
def kubeconfig(cluster):
    def write(user=None, **settings):
        user = {"token": cluster.api.token} if user is None else user
        return cluster.write_kubeconfig(user, **{"certificate-authority": str(cluster.authority)} | settings)

    return write


def with_files(**files):
    """The start of a command that sees these files in /etc."""
    mounts = "".join(f"mount --bind {file} /etc/{name} && " for name, file in files.items())
    return ["unshare", "--map-root-user", "--mount", "sh", "-c", mounts + 'exec "$@"', "-"]


@pytest.fixture
def named(tmp_path):
    """Makes NAME a name of loopback, which unlike localhost is not exempt from proxy variables."""
    (tmp_path / "hosts").write_text(f"127.0.0.1 localhost {NAME}\n")
    return with_files(hosts=tmp_path / "hosts")


@pytest.fixture
def serve(tmp_path, named):
    """Starts a program that listens on {port}, and returns that."""
    started = []

    def start(*command, config=""):
        port = free_port()
        (tmp_path / f"{port}.conf").write_text(config.format(port=port))
        words = [str(word).format(port=port, file=tmp_path / f"{port}.conf") for word in command]
        started.append(Process(tmp_path / f"{port}.log", *named, *words, env=PLAIN))
        eventually(lambda: socket.create_connection(("127.0.0.1", port)).close() is None, pause=0.02)
        return port

    yield start
    for each in started:
        each.kill()


def tinyproxy(serve, more=""):
    return serve("tinyproxy", "-d", "-c", "{file}", config="Listen 127.0.0.1\nPort {port}\n" + more)


def behind_tls(serve, stem, target):
    return serve(
        "socat", f"OPENSSL-LISTEN:{{port}},bind=127.0.0.1,fork,verify=0,cert={stem}.crt,key={stem}.key", target
    )


@pytest.mark.parametrize("scheme", ["http", "https", "socks5"])
def test_proxy_url_is_followed_with_its_login(scheme, cluster, kubeconfig, serve, named, daemon):
    if scheme == "socks5":
        port = serve("microsocks", "-i", "127.0.0.1", "-p", "{port}", "-u", "me", "-P", "se.cret")
    else:
        port = tinyproxy(serve, "BasicAuth me se.cret\n")
    if scheme == "https":
        port = behind_tls(serve, cluster.folder / "api", f"TCP:127.0.0.1:{port}")

    def through(login, host=NAME):
        server = {"server": f"https://{host}:{cluster.port}", "tls-server-name": "127.0.0.1"}
        return kubeconfig(**server, **{"proxy-url": f"{scheme}://{login}127.0.0.1:{port}"})

    both(through("me:se%2Ecret@"), within=named, NO_PROXY="*")
    for login in ("me:wr0ng@", ""):
        complaint = both(through(login), status=1, within=named)[1]
        assert f"through the proxy 127.0.0.1:{port}: the proxy " in complaint and "wr0ng" not in complaint
    daemon("tare-reporter", through("me:se.cret@", "127.0.0.1")).ready()


def test_a_proxys_login_may_hold_an_at_sign(kubeconfig, serve):
    port = serve("microsocks", "-i", "127.0.0.1", "-p", "{port}", "-u", "me@corp", "-P", "p@ss")
    both(kubeconfig(**{"proxy-url": f"socks5://me@corp:p@ss@127.0.0.1:{port}"}))


def test_a_token_stands_in_for_its_missing_file(cluster, kubeconfig, tmp_path):
    both(kubeconfig({"token": cluster.api.token, "tokenFile": str(tmp_path / "missing")}))


def test_proxy_variables_are_followed(cluster, kubeconfig, serve, named):
    config = kubeconfig(server=f"https://{NAME}:{cluster.port}", **{"tls-server-name": "127.0.0.1"})
    opened, closed = f"127.0.0.1:{tinyproxy(serve)}", f"http://127.0.0.1:{free_port()}"
    both(config, within=named, HTTPS_PROXY=opened, https_proxy=closed)
    both(config, within=named, HTTP_PROXY=closed)
    both(kubeconfig(), HTTPS_PROXY=closed)
    for exempt in ("other, TARE.test", "*.tare.test", f"{NAME}:{cluster.port}", "*"):
        both(config, within=named, HTTPS_PROXY=closed, no_proxy=exempt)
    for other in ("", "re.test", f".{NAME}", f"{NAME}:1", "127.0.0.0/8"):
        assert "through the proxy" in both(config, status=1, within=named, https_proxy=closed, NO_PROXY=other)[1]


def test_a_server_without_tls_is_reached_and_gets_no_credentials(cluster, kubeconfig, serve, named):
    port = serve(K8S / "kubectl", "proxy", "--port={port}", "--accept-hosts=.*", f"--kubeconfig={cluster.kubeconfig}")
    # The token would be refused if it were sent.
    config = kubeconfig({"token": "wrong"}, server=f"http://{NAME}:{port}")
    both(config, within=named)
    both(kubeconfig({"token": "wrong"}, server=f"127.0.0.1:{port}"))
    proxy = f"127.0.0.1:{tinyproxy(serve, 'BasicAuth me secret')}"
    both(config, within=named, HTTP_PROXY=f"http://me:secret@{proxy}")
    both(config, status=1, within=named, HTTP_PROXY=proxy)


def test_the_authority_may_be_an_intermediate(cluster, kubeconfig, serve, tmp_path):
    def signed_by(name):
        return ["-CA", tmp_path / f"{name}.crt", "-CAkey", tmp_path / f"{name}.key"]

    make_certificate(tmp_path / "root", "/CN=root")
    for name in ("middle", "sibling"):
        make_certificate(tmp_path / name, f"/CN={name}", *signed_by("root"))
    make_certificate(tmp_path / "leaf", "/CN=leaf", *signed_by("middle"), "-addext", "subjectAltName=IP:127.0.0.1")
    port = behind_tls(serve, tmp_path / "leaf", f"OPENSSL:127.0.0.1:{cluster.port},verify=0")

    def trusting(name):
        return kubeconfig(server=f"https://127.0.0.1:{port}", **{"certificate-authority": f"{tmp_path}/{name}.crt"})

    both(trusting("middle"))
    assert "not trusted" in both(trusting("sibling"), status=1)[1]


def test_impersonation_is_sent_whole(cluster, kubeconfig, proxy):
    def remember(exchange):
        seen.append(sorted((key.lower(), value) for key, value in exchange.headers.items() if key.startswith("Imp")))
        faults.reply(403)(exchange)

    someone = {"token": cluster.api.token, "as": "jane"}
    assert all('User "jane" cannot list' in each for each in both(kubeconfig(someone), status=1))
    someone |= {"as-groups": ["system:masters", "b"], "as-uid": "7", "as-user-extra": {"a.b/c d": ["1", "2"]}}
    both(kubeconfig(someone))
    seen = []
    proxy.inject("GET", remember, times=2)
    for command in commands(kubeconfig(someone, server=f"https://127.0.0.1:{proxy.port}")):
        run(*command, status=None)
    assert len(seen[0]) == 6 and seen[0] == seen[1]


def test_the_flags_for_impersonation_are_kubectls(kubeconfig):
    for command in commands(kubeconfig()):
        assert 'User "jane" cannot list' in run(*command, "--as=jane", status=1).stderr
        run(*command, "--as=jane", "--as-uid=7", "--as-group=b", "--as-group=system:masters")


def test_an_oidc_providers_stored_token_is_used(cluster, kubeconfig):
    settings = {"id-token": cluster.token("tare-reporter"), "idp-issuer-url": "https://127.0.0.1:1", "client-id": "x"}
    both(kubeconfig({"auth-provider": {"name": "oidc", "config": settings}}))


def test_a_busy_server_is_asked_again_when_it_says(kubeconfig, proxy):
    for command in commands(kubeconfig(server=f"https://127.0.0.1:{proxy.port}")):
        proxy.seen.clear()
        proxy.inject(NODES, faults.reply(429, **{"Retry-After": "1"}))
        run(*command)
        first, second = proxy.times(NODES)
        assert second - first >= 1
    # The last was Tare's command. It does not wait for minutes.
    proxy.inject(NODES, faults.reply(429, **{"Retry-After": "300"}))
    assert "429" in run(*command, status=1).stderr


def plugin(cluster, script, **settings):
    version = "client.authentication.k8s.io/v1"
    status = {"token": cluster.api.token, "expirationTimestamp": "2100-01-01T00:00:00.5+02:00"}
    answer = json.dumps({"apiVersion": version, "kind": "ExecCredential", "status": status})
    command = {
        "command": "sh",
        "args": ["-c", script + ' && echo "$ANSWER"'],
        "env": [{"name": "ANSWER", "value": answer}],
    }
    return {"exec": {"apiVersion": version, "interactiveMode": "IfAvailable"} | command | settings}


@pytest.mark.parametrize(("mode", "is_asked"), [("Always", True), ("IfAvailable", True), ("Never", False)])
def test_a_plugin_prompts_once_on_the_terminal(mode, is_asked, cluster, kubeconfig):
    script = """echo "$KUBERNETES_EXEC_INFO" >&2; read -r word; echo "got '$word'" >&2"""
    for command in commands(kubeconfig(plugin(cluster, script, interactiveMode=mode))):
        keyboard, terminal = pty.openpty()
        with subprocess.Popen(command, stdin=terminal, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as child:
            assert json.loads(child.stderr.readline())["spec"]["interactive"] == is_asked
            os.write(keyboard, b"sesame\n")
            assert child.stderr.read().strip() == (b"got 'sesame'" if is_asked else b"got ''")
        os.close(keyboard)
        os.close(terminal)
        assert child.returncode == 0


def test_a_plugin_is_told_of_the_cluster_and_its_failures_are_shown(cluster, kubeconfig):
    extension = {"extensions": [{"name": "client.authentication.k8s.io/exec", "extension": {"audience": "a"}}]}
    told = both(kubeconfig(plugin(cluster, 'echo "$KUBERNETES_EXEC_INFO" >&2', provideClusterInfo=True), **extension))
    theirs, ours = map(json.loads, told)
    assert theirs == ours and base64.b64decode(ours["spec"]["cluster"]["certificate-authority-data"])
    both(kubeconfig(plugin(cluster, "false") | {"token": cluster.api.token}))
    for words, user in {
        "standard input is not a terminal": plugin(cluster, "true", interactiveMode="Always"),
        "log in again": plugin(cluster, "echo log in again >&2; false"),
        "Install it first": plugin(cluster, "true", command="no-such-plugin", installHint="Install it first"),
    }.items():
        assert all(words in each for each in both(kubeconfig(user), status=1))


SILENT_DNS = """
import os, socket, subprocess, sys
subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
server = socket.socket(type=socket.SOCK_DGRAM)
server.bind(("127.0.0.1", 53))
server.set_inheritable(True)
os.execv(sys.argv[1], sys.argv[1:])
"""


def test_a_silent_name_server_holds_up_neither_a_request_nor_a_stop(kubeconfig, tmp_path):
    (tmp_path / "resolv.conf").write_text("nameserver 127.0.0.1\noptions timeout:30 attempts:5\n")
    alone = [
        *with_files(**{"resolv.conf": tmp_path / "resolv.conf"}),
        "unshare",
        "--net",
        sys.executable,
        "-c",
        SILENT_DNS,
    ]
    flags = [f"--kubeconfig={kubeconfig(server=f'https://{NAME}')}", "--listen=127.0.0.1:1", "--lease-duration=4s"]
    reporter = Process(tmp_path / "log", *alone, BIN / "tare-reporter", *flags, env=PLAIN)
    try:
        eventually(lambda: "timed out while looking up the name" in reporter.log, 25)
    finally:
        assert reporter.stop() == 0


def test_the_static_command_finds_a_name_whatever_modules_the_host_lists(cluster, kubeconfig, named, tmp_path):
    (tmp_path / "nsswitch.conf").write_text("hosts: myhostname\n")
    file = kubeconfig(server=f"https://{NAME}:{cluster.port}", **{"tls-server-name": "127.0.0.1"})
    within = with_files(hosts=tmp_path / "hosts", **{"nsswitch.conf": tmp_path / "nsswitch.conf"})
    run(*within, TARE, "top", f"--kubeconfig={file}", env=PLAIN)
