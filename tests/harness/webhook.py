"""An admission webhook on loopback, which the real API server calls for each update of a StatefulSet."""

import base64
import contextlib
import json
import ssl
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

WEBHOOKS = "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations"


@contextlib.contextmanager
def slow_webhook(cluster, seconds):
    """Allows a dry run at once, and any other update after `seconds`. Yields the requests that it has seen."""
    seen = []

    class Handler(BaseHTTPRequestHandler):
        def log_message(self, *_):
            pass

        def do_POST(self):
            review = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            request = review.pop("request")
            seen.append(request)
            time.sleep(0 if request["dryRun"] else seconds)
            body = json.dumps(review | {"response": {"uid": request["uid"], "allowed": True}}).encode()
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(cluster.authority, cluster.authority.with_suffix(".key"))
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        bundle = base64.b64encode(cluster.authority.read_bytes()).decode()
        hook = {
            "name": "slow.example.com",
            "clientConfig": {"url": f"https://127.0.0.1:{server.server_port}", "caBundle": bundle},
            "rules": [
                {"apiGroups": ["apps"], "apiVersions": ["v1"], "operations": ["UPDATE"], "resources": ["statefulsets"]}
            ],
            "admissionReviewVersions": ["v1"],
            "sideEffects": "None",
            "failurePolicy": "Ignore",
            "timeoutSeconds": 30,
        }
        cluster.api.create(WEBHOOKS, {"metadata": {"name": "slow"}, "webhooks": [hook]})
        try:
            yield seen
        finally:
            cluster.api.delete(f"{WEBHOOKS}/slow")
            server.shutdown()
