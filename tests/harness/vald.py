"""Vald's workloads and their WorkloadSizing, in one namespace."""

import json

from . import objects
from .api import path
from .tools import condition, eventually

# For two pods on a node of 16 CPUs and 32Gi.
PLANNED = {"requests": {"cpu": "4800m", "memory": "10308M"}, "limits": {"cpu": "9600m"}}


class Vald:
    def __init__(self, api, space):
        self.api = api
        self.space = space

    def path(self, plural, name=""):
        return path(self.space, plural, name)

    def install(self, agents=1, resources=None, owners=()):
        term = {"topologyKey": "kubernetes.io/hostname", "labelSelector": {"matchLabels": {"app": "vald-agent"}}}
        spread = {"preferredDuringSchedulingIgnoredDuringExecution": [{"weight": 100, "podAffinityTerm": term}]}
        agent = objects.workload("StatefulSet", "vald-agent", "agent", agents, resources)
        agent["spec"]["template"]["spec"]["affinity"] = {"nodeAffinity": {}, "podAntiAffinity": spread}
        for plural, body in [
            ("statefulsets", agent),
            ("deployments", objects.workload("Deployment", "vald-lb-gateway", "gateway-lb", 0)),
            ("deployments", objects.workload("Deployment", "vald-discoverer", "discoverer", 0)),
            ("horizontalpodautoscalers", objects.autoscaler("vald-lb-gateway")),
        ]:
            body["metadata"]["ownerReferences"] = owners
            self.api.create(self.path(plural), body)

    def install_under(self, cluster, top, values):
        """Returns the path of the topmost owner, and a function that reads the values in it."""

        def create(kind, spec, owners=()):
            cluster.kubectl("apply", "-f", "-", input=json.dumps(objects.open_crd("vald.vdaas.org", kind)))
            kinds = {"apiVersion": "vald.vdaas.org/v1", "kind": kind}
            body = kinds | {"metadata": {"name": "owner", "ownerReferences": owners}, "spec": spec}
            made = eventually(lambda: self.api.create(self.path(f"{kind.lower()}s"), body))
            return [kinds | {"name": "owner", "uid": made["metadata"]["uid"], "controller": True}]

        is_release = top == "ValdRelease"
        above = () if is_release else create(top, {"vectorEngine": {"vald": {"overlay": {"spec": values}}}})
        self.install(owners=create("ValdRelease", values, above))
        owner = self.path(f"{top.lower()}s", "owner")

        def read():
            spec = self.api.get(owner)["spec"]
            return spec if is_release else spec["vectorEngine"]["vald"]["overlay"]["spec"]

        return owner, read

    def size(self, sizing):
        self.api.create(self.path("workloadsizings"), sizing)

    def edit(self, **config):
        self.api.patch(self.path("workloadsizings", "vald"), {"spec": {"roles": {"agent": {"config": config}}}})

    def edit_pods(self, **spec):
        self.api.patch(self.path("statefulsets", "vald-agent"), {"spec": {"template": {"spec": spec}}})

    def status(self):
        return self.api.get(self.path("workloadsizings", "vald"))["status"]

    def run_pods(self):
        """Says that each bound pod is ready, as its kubelet would."""
        running = {"phase": "Running", **objects.readiness(True)}
        for pod in self.api.items(self.path("pods")):
            if "nodeName" in pod["spec"] and pod["status"]["phase"] == "Pending":
                self.api.patch(self.path("pods", pod["metadata"]["name"]) + "/status", {"status": running})

    def wait_for(self, kind, status, reason, name="vald"):
        """Returns the condition's message."""

        def check():
            if (kind, status) == ("Ready", "True"):
                self.run_pods()
            sizing = self.api.get(self.path("workloadsizings", name))
            [found] = [each for each in sizing["status"]["conditions"] if each["type"] == kind]
            assert condition(sizing, kind) == (status, reason), found
            return found

        return eventually(check)["message"]

    def agents(self):
        return self.api.get(self.path("statefulsets", "vald-agent"))

    def replicas(self):
        return self.agents()["spec"]["replicas"]

    def resources(self, plural="statefulsets", name="vald-agent"):
        return self.api.get(self.path(plural, name))["spec"]["template"]["spec"]["containers"][1]["resources"]

    def gateway_range(self):
        spec = self.api.get(self.path("horizontalpodautoscalers", "vald-lb-gateway"))["spec"]
        return spec["minReplicas"], spec["maxReplicas"]

    def placed(self):
        return [pod["spec"].get("nodeName") for pod in self.api.items(self.path("pods"))]
