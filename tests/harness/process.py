"""A program in the background, and Tare's two daemons."""

import os
import re
import subprocess
import urllib.request
from pathlib import Path

from .tools import BIN, eventually, free_port


class Process:
    def __init__(self, log, *command, **options):
        self.log_file = Path(log)
        self.command = list(map(str, command))
        self.options = options
        self.start()

    def start(self):
        with self.log_file.open("a") as log:
            self.child = subprocess.Popen(
                self.command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, **self.options
            )

    def kill(self):
        self.child.kill()
        self.child.wait()

    def stop(self):
        self.child.terminate()
        try:
            return self.child.wait(20)
        finally:
            self.kill()

    def signal(self, program, number):
        """Signals the descendant of that name at once, where a command in the lab would take a while to start."""
        pid = self.child.pid
        while Path(f"/proc/{pid}/comm").read_text().strip() != program:
            [pid] = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        os.kill(int(pid), number)

    @property
    def log(self):
        return self.log_file.read_text()


class Metrics:
    def __init__(self, text):
        self.text = text
        self.series = [
            (name, dict(re.findall(r'(\w+)="((?:[^"\\]|\\.)*)"', labels)), float(value))
            for name, labels, value in re.findall(r"^(\w+)(\{.*\})? (\S+)$", text, re.MULTILINE)
        ]

    def all(self, name, **labels):
        return [value for each, own, value in self.series if each == name and labels.items() <= own.items()]

    def one(self, name, **labels):
        found = self.all(name, **labels)
        assert len(found) == 1, (name, labels, found)
        return found[0]


def fetch(port, page):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with direct.open(f"http://127.0.0.1:{port}{page}", timeout=20) as answer:
        return answer.read().decode()


class Daemon(Process):
    def __init__(self, folder, program, kubeconfig, *arguments, **options):
        self.port = free_port()
        flags = [f"--kubeconfig={kubeconfig}", f"--listen=127.0.0.1:{self.port}", *arguments]
        super().__init__(folder / f"{program}-{self.port}.log", BIN / program, *flags, **options)

    def ready(self, seconds=60):
        eventually(lambda: fetch(self.port, "/readyz"), seconds, pause=0.02)
        return self

    def metrics(self):
        return Metrics(fetch(self.port, "/metrics"))

    def leads(self):
        return self.metrics().one("tare_reporter_leader") == 1
