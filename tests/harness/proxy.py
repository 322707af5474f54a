"""A TLS proxy on loopback in front of the real API server, which shows the faults that the server cannot be made to."""

import contextlib
import http.client
import json
import re
import socket
import ssl
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Exchange(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *_):
        pass

    def serve(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.take(self)(self)

    do_GET = do_POST = do_PUT = do_PATCH = serve

    def ask(self):
        upstream = self.server.api.connect()
        upstream.request(self.command, self.path, self.body or None, dict(self.headers))
        return upstream.getresponse()

    def begin(self, status, **headers):
        self.send_response(status)
        for name, value in {"Transfer-Encoding": "chunked", **headers}.items():
            self.send_header(name, value)
        self.end_headers()

    def send(self, data):
        self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))


def forward(exchange):
    with contextlib.closing(exchange.ask()) as answer:
        exchange.begin(answer.status)
        while data := answer.read1():
            exchange.send(data)
        exchange.send(b"")


def reply(status, text="no", **headers):
    def fault(exchange):
        exchange.begin(status, **headers)
        exchange.send(text.encode())
        exchange.send(b"")

    return fault


gone_in_the_stream = reply(200, json.dumps({"type": "ERROR", "object": {"kind": "Status", "code": 410}}) + "\n")


def silence(exchange):
    exchange.begin(200)
    exchange.rfile.read(1)  # until the client gives up
    exchange.close_connection = True


def delay(seconds):
    def fault(exchange):
        time.sleep(seconds)
        forward(exchange)

    return fault


def cut_short(exchange):
    with contextlib.closing(exchange.ask()) as answer:
        data = answer.read1()
    exchange.begin(answer.status)
    exchange.send(data[: len(data) * 2 // 3])
    exchange.close_connection = True


def lose_reply(exchange):
    exchange.ask().read()
    exchange.close_connection = True


class Proxy(ThreadingHTTPServer):
    def __init__(self, cluster):
        super().__init__(("127.0.0.1", 0), Exchange)
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(cluster.authority, cluster.authority.with_suffix(".key"))
        self.socket = tls.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)
        self.api = cluster.api
        self.port = self.server_address[1]
        self.lock = threading.Lock()
        self.faults = []
        self.seen = []  # (time, request line)
        self.open = []
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def handle_error(self, *_):
        pass  # broken connections are the point

    def inject(self, pattern, fault, times=1):
        with self.lock:
            self.faults += [(pattern, fault)] * times

    def take(self, exchange):
        line = f"{exchange.command} {exchange.path}"
        with self.lock:
            self.seen.append((time.monotonic(), line))
            self.open.append(exchange.connection)
            for index, (pattern, fault) in enumerate(self.faults):
                if re.search(pattern, line):
                    del self.faults[index]
                    return fault
        return forward

    def times(self, pattern):
        return [at for at, line in self.seen if re.search(pattern, line)]

    def break_connections(self):
        with self.lock:
            for connection in self.open:
                with contextlib.suppress(OSError, http.client.HTTPException):
                    socket.socket.shutdown(connection, socket.SHUT_RDWR)
            self.open.clear()

    def close(self):
        self.shutdown()
        self.break_connections()
        self.socket.close()
