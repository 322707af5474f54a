"""A plain client of the API server."""

import http.client
import json
import ssl
import threading

NODES = "/api/v1/nodes"
REPORTS = "/apis/tare.dev/v1alpha1/nodereports"
POLICIES = "/apis/tare.dev/v1alpha1/reservationpolicies"
GROUPS = {
    "workloadsizings": "apis/tare.dev/v1alpha1",
    "statefulsets": "apis/apps/v1",
    "deployments": "apis/apps/v1",
    "daemonsets": "apis/apps/v1",
    "horizontalpodautoscalers": "apis/autoscaling/v2",
    "poddisruptionbudgets": "apis/policy/v1",
    "leases": "apis/coordination.k8s.io/v1",
    "valdreleases": "apis/vald.vdaas.org/v1",
    "valdoperatorreleases": "apis/vald.vdaas.org/v1",
}


def path(space, plural, name=""):
    return f"/{GROUPS.get(plural, 'api/v1')}/namespaces/{space}/{plural}/{name}".rstrip("/")


class Refused(AssertionError):
    def __init__(self, status, message):
        super().__init__(f"{status} {message}")
        self.status = status


class Api:
    def __init__(self, port, authority, token):
        self.port = port
        self.tls = ssl.create_default_context(cafile=authority)
        self.token = token
        self.local = threading.local()

    def connect(self):
        return http.client.HTTPSConnection("127.0.0.1", self.port, context=self.tls, timeout=120)

    def raw(self, method, where, body=None, kind="application/json"):
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": kind}
        for is_fresh in (False, True):
            if is_fresh or not hasattr(self.local, "connection"):
                self.local.connection = self.connect()
            try:
                self.local.connection.request(method, where, body and json.dumps(body), headers)
                answer = self.local.connection.getresponse()
                text = answer.read()
                break
            except (OSError, http.client.HTTPException):
                if is_fresh:
                    raise
        if answer.status >= 300:
            raise Refused(answer.status, text.decode())
        return text

    def get(self, where):
        return json.loads(self.raw("GET", where))

    def items(self, where):
        return self.get(where)["items"]

    def create(self, where, body):
        return json.loads(self.raw("POST", where, body))

    def patch(self, where, body):
        kind = "application/json-patch+json" if isinstance(body, list) else "application/merge-patch+json"
        return json.loads(self.raw("PATCH", where, body, kind))

    def delete(self, where):
        self.raw("DELETE", where, {"gracePeriodSeconds": 0})
