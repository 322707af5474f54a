"""A device plugin with four devices, in just enough HTTP/2. It registers again 3 s after a new kubelet appears."""

import socket
import struct
import threading
import time
from pathlib import Path

FOLDER = Path("/var/lib/kubelet/device-plugins")
DATA, HEADERS, SETTINGS, PING = 0, 1, 4, 6
END_STREAM = ACK = 1
END_HEADERS = 4
GRPC = {b"content-type": b"application/grpc"}


def field(number, body):
    return bytes([number << 3 | 2, len(body)]) + body


def frame(kind, flags, stream, body=b""):
    return struct.pack(">I", len(body))[1:] + struct.pack(">BBI", kind, flags, stream) + body


def headers(flags, stream, pairs):
    block = b"".join(b"\0" + bytes([len(key)]) + key + bytes([len(value)]) + value for key, value in pairs.items())
    return frame(HEADERS, END_HEADERS | flags, stream, block)


def message(flags, stream, body):
    return frame(DATA, flags, stream, b"\0" + struct.pack(">I", len(body)) + body)


def serve(connection):
    """The kubelet's first empty request asks for options, its second for the list, and any other for an allocation."""
    reader = connection.makefile("rb")
    reader.read(24)
    connection.sendall(frame(SETTINGS, 0, 0))
    empty_requests = 0
    while len(head := reader.read(9)) == 9:
        body = reader.read(int.from_bytes(head[:3], "big"))
        kind, flags, stream = struct.unpack(">BBI", head[3:])
        if kind in (SETTINGS, PING) and not flags & ACK:
            connection.sendall(frame(kind, ACK, 0, body if kind == PING else b""))
        if kind != DATA or not body:
            continue
        is_empty = len(body) == 5
        empty_requests += is_empty
        connection.sendall(headers(0, stream, {b":status": b"200"} | GRPC))
        if is_empty and empty_requests == 2:
            devices = (field(1, field(1, b"d%d" % i) + field(2, b"Healthy")) for i in range(4))
            connection.sendall(message(0, stream, b"".join(devices)))
        else:
            reply = message(0, stream, b"" if is_empty else field(1, b""))
            connection.sendall(reply + headers(END_STREAM, stream, {b"grpc-status": b"0"}))


def accept(listener):
    while True:
        threading.Thread(target=serve, args=(listener.accept()[0],), daemon=True).start()


def register():
    listener = socket.socket(socket.AF_UNIX)
    listener.bind(str(FOLDER / "widget.sock"))
    listener.listen()
    threading.Thread(target=accept, args=(listener,), daemon=True).start()
    kubelet = socket.socket(socket.AF_UNIX)
    kubelet.connect(str(FOLDER / "kubelet.sock"))
    call = {b":method": b"POST", b":scheme": b"http", b":path": b"/v1beta1.Registration/Register"}
    kubelet.sendall(
        b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"
        + frame(SETTINGS, 0, 0)
        + headers(0, 1, call | {b":authority": b"localhost"} | GRPC | {b"te": b"trailers"})
        + message(END_STREAM, 1, field(1, b"v1beta1") + field(2, b"widget.sock") + field(3, b"example.org/widget"))
    )
    return kubelet


while True:
    if not (FOLDER / "widget.sock").exists():
        time.sleep(3)
        registration = register()
    time.sleep(0.5)
