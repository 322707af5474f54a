"""Made-up Nodes, whose NodeReports the test answers in place of their agents."""

from . import objects
from .api import NODES, POLICIES, REPORTS
from .tools import condition, eventually


class Fleet:
    def __init__(self, api):
        self.api = api

    def join(self, *names, **shape):
        for name in names:
            self.api.create(NODES, objects.node(name, **shape))

    def set_ready(self, name, ready):
        self.api.patch(f"{NODES}/{name}/status", {"status": objects.readiness(ready)})

    def spec(self, name):
        return self.api.get(f"{REPORTS}/{name}")["spec"]

    def policy(self, name="workers"):
        return self.api.get(f"{POLICIES}/{name}")

    def edit(self, name="workers", **spec):
        """Changes a policy, and waits for the reporter to have read it."""
        self.api.patch(f"{POLICIES}/{name}", {"spec": spec})
        eventually(lambda: condition(self.policy(name), "Valid"))

    def answer(self, name, state, ago=0, **more):
        """Reports a state against the node's policy, once it has the current one. This ends its grant, if any."""

        def current_spec():
            spec = self.spec(name)
            policy = self.policy(spec["policy"]["name"])
            assert condition(policy, "Valid") and spec["policy"]["revision"] == policy["status"]["revision"]
            assert spec["nodeUID"] == self.api.get(f"{NODES}/{name}")["metadata"]["uid"]
            return spec

        spec = eventually(current_spec)
        revision = spec["policy"]["revision"]
        status = {"nodeUID": spec["nodeUID"], "state": state, "observedRevision": revision}
        if state == "InSync":
            status["appliedRevision"] = revision
        if "leave" in spec and state != "Applying":
            status["attempt"] = spec["leave"]["attempt"]
        self.api.patch(f"{REPORTS}/{name}/status", {"status": status | {"reportedAt": objects.stamp(ago)} | more})

    def pending(self, *names):
        for name in names:
            self.answer(name, "Pending")

    def granted(self):
        """The nodes that have a grant which they have not used."""
        return sorted(
            each["metadata"]["name"]
            for each in self.api.items(REPORTS)
            if each["spec"].get("leave", {}).get("attempt", 0) > each.get("status", {}).get("attempt", 0)
        )

    def wait_for_grants(self, *names):
        eventually(lambda: self.granted() == sorted(names))

    def wait_for(self, kind, status, reason, name="workers"):
        def check():
            assert condition(self.policy(name), kind) == (status, reason)
            return True

        eventually(check)

    def message(self, kind="Progressing", name="workers"):
        return {each["type"]: each["message"] for each in self.policy(name)["status"]["conditions"]}[kind]

    def has_taint(self, name):
        return objects.TAINT in [each["key"] for each in self.api.get(f"{NODES}/{name}")["spec"].get("taints", [])]
