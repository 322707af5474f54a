"""The daemons' history, as an agent reports it."""

from . import objects
from .tools import MI

DAY = 86400


def daemons(base=500, a_day=0, days=8, counts=(10, 50)):
    """status.daemons of a node that uses `base` Mi, 4Mi more for each pod, and `a_day` more each day."""
    history = [
        {
            "date": objects.stamp(ago=(days - day) * DAY)[:10],
            "pods": pods,
            "seconds": 4 * 3600,
            "used": {
                "cpuMillis": 100 + pods,
                "memoryBytes": (base + 4 * pods + a_day * day) * MI,
                "pids": 300 + 12 * pods,
            },
            "kube": {"memoryBytes": (base - 282 + 4 * pods + a_day * day) * MI},
        }
        for day in range(days + 1)
        for pods in counts
    ]
    return {"observedSince": objects.stamp(ago=days * DAY), "history": history, "peak": history[-1]["used"]}
