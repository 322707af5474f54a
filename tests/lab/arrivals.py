"""Runs on the lab's node. Creates short-lived pods at a steady rate, and prints each pod that a kubelet ends.

arrivals.py LAB SEED PER_SECOND
"""

import itertools
import json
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
                print(json.dumps({"pod": name, "news": news, "reason": status.get("reason")}), flush=True)


threading.Thread(target=watch, daemon=True).start()
began = time.monotonic()
for number in itertools.count():
    time.sleep(max(began + number / rate - time.monotonic(), 0))
    pod = objects.pod(f"arrival-{number}", None, memory=f"{dice.randint(64, 512)}Mi")
    pod["spec"] |= {"hostNetwork": True, "automountServiceAccountToken": False}
    api.create(path("default", "pods"), pod)
    print(json.dumps({"pod": pod["metadata"]["name"], "news": "created"}), flush=True)
    if number >= LIFE * rate:
        api.delete(path("default", "pods", f"arrival-{number - LIFE * rate}"))
