"""Runs on the lab's node. Creates short-lived pods at a steady rate, and prints what becomes of each.

arrivals.py LAB SEED PER_SECOND
"""

import itertools
import json
import os
import random
import sys
import threading
import time
from pathlib import Path

from harness import objects
from harness.api import Api, path

LIFE = 3
folder, dice, rate = Path(sys.argv[1]), random.Random(sys.argv[2]), int(sys.argv[3])
api = Api(6443, folder / "api.crt", (folder / "tokens.csv").read_text().split(",")[0])


def tell(*words):
    os.write(1, (" ".join(words) + "\n").encode())


def watch():
    has_run, told = set(), set()
    while True:
        connection = api.connect()
        connection.timeout = None
        connection.request("GET", "/api/v1/pods?watch=true", headers={"Authorization": f"Bearer {api.token}"})
        for line in connection.getresponse():
            pod = json.loads(line)["object"]
            name, status = pod["metadata"].get("name"), pod["status"]
            if status["phase"] == "Running":
                has_run.add(name)
            news = "bound" if "nodeName" in pod["spec"] else None
            if status["phase"] == "Failed" and "reason" in status:
                news = "lost" if name in has_run else "rejected"
            if news and (name, news) not in told:
                told.add((name, news))
                tell(news, name, status.get("reason", ""))


threading.Thread(target=watch, daemon=True).start()
began = time.monotonic()
for number in itertools.count():
    time.sleep(max(began + number / rate - time.monotonic(), 0))
    pod = objects.pod(f"arrival-{number}", None, memory=f"{dice.randint(64, 416)}Mi")
    pod["spec"] |= {"hostNetwork": True, "automountServiceAccountToken": False}
    # Two cores cannot start and stop four pods a second. The rest are admitted and take room, but wait for a volume.
    if number % 8:
        pod["spec"]["volumes"] = [{"name": "absent", "hostPath": {"path": "/absent", "type": "Directory"}}]
        pod["spec"]["containers"][0]["volumeMounts"] = [{"name": "absent", "mountPath": "/absent"}]
    api.create(path("default", "pods"), pod)
    tell("created", pod["metadata"]["name"])
    if number >= LIFE * rate:
        api.delete(path("default", "pods", f"arrival-{number - LIFE * rate}"))
