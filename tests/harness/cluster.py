"""A real etcd and kube-apiserver on loopback, with the controllers and the scheduler if wanted. It has no kubelet."""

import json
import secrets

from .api import Api, path
from .process import Process
from .tools import DEBIAN, K8S, ROOT, eventually, free_port, run

REPORTER = "system:serviceaccount:tare-system:tare-reporter"


def make_certificate(stem, subject, *more):
    files = ["-keyout", stem.with_suffix(".key"), "-out", stem.with_suffix(".crt")]
    key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes"]
    run("openssl", "req", "-x509", *key, *files, "-days", "2", "-subj", subject, *more)


class Cluster:
    def __init__(self, folder):
        self.folder = folder
        self.port = free_port()
        self.authority = folder / "api.crt"
        self.processes = []
        token = secrets.token_hex(16)
        make_certificate(folder / "api", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1")
        make_certificate(folder / "client", "/O=system:masters/CN=client")
        run("openssl", "genrsa", "-out", folder / "sa.key", "2048")
        (folder / "tokens.csv").write_text(f"{token},admin,1,system:masters\n")
        rules = [{"level": "Metadata", "users": [REPORTER], "omitStages": ["ResponseStarted", "ResponseComplete"]}]
        (folder / "audit.json").write_text(
            json.dumps({"apiVersion": "audit.k8s.io/v1", "kind": "Policy", "rules": rules})
        )
        self.api = Api(self.port, self.authority, token)
        self.kubeconfig = self.write_kubeconfig({"token": token})

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        for process in reversed(self.processes):
            process.kill()

    def spawn(self, program, *arguments):
        self.processes.append(Process(self.folder / f"{program.name}.log", program, *arguments, cwd=self.folder))
        return self.processes[-1]

    def start(self):
        etcd, peer = (f"http://127.0.0.1:{free_port()}" for _ in range(2))
        self.spawn(
            DEBIAN / "etcd",
            *f"--unsafe-no-fsync --listen-client-urls={etcd} --advertise-client-urls={etcd}".split(),
            f"--listen-peer-urls={peer}",
        )
        self.server = self.spawn(
            K8S / "kube-apiserver",
            *f"""--etcd-servers={etcd} --bind-address=127.0.0.1 --secure-port={self.port} --cert-dir=.
            --advertise-address=127.0.0.1 --endpoint-reconciler-type=none --service-cluster-ip-range=10.96.0.0/24
            --tls-cert-file=api.crt --tls-private-key-file=api.key --client-ca-file=client.crt
            --token-auth-file=tokens.csv --authorization-mode=RBAC --service-account-issuer=https://test.invalid
            --service-account-key-file=sa.key --service-account-signing-key-file=sa.key
            --disable-admission-plugins=TaintNodesByCondition,ServiceAccount
            --audit-policy-file=audit.json --audit-log-path=audit.log""".split(),
        )
        self.wait_until_ready()

    def wait_until_ready(self):
        eventually(lambda: self.api.raw("GET", "/readyz"), 120)

    def start_controllers(self):
        """Less the ones that would notice that the Nodes are made up."""
        common = [f"--kubeconfig={self.kubeconfig}", "--leader-elect=false", "--secure-port=0"]
        wanted = "statefulset,deployment,replicaset,disruption,garbagecollector"
        self.spawn(K8S / "kube-controller-manager", *common, f"--controllers={wanted}")
        self.spawn(K8S / "kube-scheduler", *common)

    def write_kubeconfig(self, user, port=None, **cluster):
        file = self.folder / f"kubeconfig-{secrets.token_hex(4)}"
        cluster = cluster or {"certificate-authority": str(self.authority)}
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "test",
            "clusters": [{"name": "test", "cluster": {"server": f"https://127.0.0.1:{port or self.port}", **cluster}}],
            "users": [{"name": "test", "user": user}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test", "namespace": "tare-system"}}],
        }
        file.write_text(json.dumps(config))
        return file

    def kubectl(self, *arguments, **options):
        own = [f"--kubeconfig={self.kubeconfig}", f"--cache-dir={self.folder}/cache"]
        return run(K8S / "kubectl", *own, *arguments, **options)

    def install(self):
        """Tare's manifests, less its pods: the tests run the daemons themselves, as the real service accounts."""
        self.kubectl("apply", "-k", ROOT / "deploy/daemonset")
        self.kubectl("delete", "daemonset/tare-agent", "deployment/tare-reporter")
        self.kubectl("wait", "--for=condition=Established", "crd", "--all")

    def token(self, account, bound_to=None, space="tare-system"):
        spec = {"boundObjectRef": {"apiVersion": "v1", "kind": bound_to[0], "name": bound_to[1]}} if bound_to else {}
        return self.api.create(path(space, "serviceaccounts", account) + "/token", {"spec": spec})["status"]["token"]

    def client(self, token):
        return Api(self.port, self.authority, token)

    def reporter_requests(self):
        """Everything that the reporter has asked so far, from the API server's audit log."""
        lines = (self.folder / "audit.log").read_text().split("\n")[:-1]
        return [(each["verb"], each["requestURI"]) for each in map(json.loads, lines)]

    def reporter_writes(self):
        return [
            each
            for each in self.reporter_requests()
            if each[0] not in ("get", "list", "watch") and "/leases" not in each[1]
        ]
