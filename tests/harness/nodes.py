"""Three real nodes, a service with a replica on each, and a client of that service."""

import threading

from . import objects
from .api import POLICIES, REPORTS
from .tools import SLOWDOWN, condition, eventually

WEB = {"app": "web"}


class ThreeNodes:
    def __init__(self, lab):
        self.lab = lab
        self.nodes = {node.name: node for node in (lab, lab.join(2), lab.join(3))}

    def serve(self):
        """Starts the service under a PodDisruptionBudget, and a client that logs each answer."""
        lab = self.lab
        web = objects.workload("Deployment", "web", "web", replicas=3)
        main = {"name": "web", "image": "localhost/busybox:lab", "command": ["httpd", "-f", "-h", "/etc"]}
        main |= {"readinessProbe": {"tcpSocket": {"port": 80}, "periodSeconds": 1}}
        # As any service must, it goes on answering until the proxy has dropped it.
        main |= {"lifecycle": {"preStop": {"exec": {"command": ["sleep", str(4 * SLOWDOWN)]}}}}
        spread = {"maxSkew": 1, "topologyKey": "kubernetes.io/hostname", "whenUnsatisfiable": "ScheduleAnyway"}
        web["spec"]["template"]["spec"] = {
            "containers": [main],
            "topologySpreadConstraints": [spread | {"labelSelector": {"matchLabels": WEB}}],
            "terminationGracePeriodSeconds": 5 * SLOWDOWN,
        }
        head = {"metadata": {"name": "web"}}
        service = head | {"apiVersion": "v1", "kind": "Service", "spec": {"selector": WEB, "ports": [{"port": 80}]}}
        budget = {"minAvailable": 2, "selector": {"matchLabels": WEB}}
        lab.apply(web, service, head | {"apiVersion": "policy/v1", "kind": "PodDisruptionBudget", "spec": budget})
        lab.kubectl("rollout", "status", "deployment/web", f"--timeout={120 * SLOWDOWN}s")
        assert sorted(self.pods().values()) == sorted(self.nodes)
        get = f"curl -fsS -m {5 * SLOWDOWN} -o /dev/null http://{lab.get('service/web')['spec']['clusterIP']}/hostname"
        eventually(lambda: lab.sh(get) == "")
        self.client = lab.spawn("sh", "-c", f"while :; do {get} && echo ok; sleep .2; done")

    def was_always_available(self):
        assert set(self.client.log.splitlines()) == {"ok"}
        return True

    def pods(self, selector="app=web"):
        pods = self.lab.ask(f"/api/v1/pods?labelSelector={selector}")["items"]
        return {
            pod["metadata"]["name"]: pod["spec"].get("nodeName")
            for pod in pods
            if "deletionTimestamp" not in pod["metadata"]
        }

    def kubelets(self):
        return {name: node.kubelet_pid() for name, node in self.nodes.items()}

    def states(self):
        return {each["metadata"]["name"]: each["status"]["state"] for each in self.lab.ask(REPORTS)["items"]}

    def policy(self):
        return self.lab.ask(f"{POLICIES}/workers")

    def follow(self, until="Ready", meanwhile=None):
        """Waits for a condition of the policy. Returns the sets of nodes that held grants, in order."""
        seen = []
        helper = threading.Thread(target=meanwhile)
        helper.start()

        def has_ended():
            policy = self.policy()
            granted = {grant["node"] for grant in policy["status"].get("grants", [])}
            if granted and [granted] != seen[-1:]:
                seen.append(granted)
            assert condition(policy, until)[0] == "True", (seen, policy["status"]["conditions"])
            return True

        eventually(has_ended, 240, pause=0.2)
        helper.join()
        return seen
