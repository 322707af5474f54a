"""What a real cgroup and a real machine hold, and pods that fill them."""

import re
from pathlib import Path

from . import objects
from .machine import meminfo


class Cgroup:
    """`folders` has one for each hierarchy."""

    def __init__(self, folders):
        self.folders = folders
        self.is_v2 = Path("/sys/fs/cgroup/cgroup.controllers").exists()

    def read(self, name):
        files = [each / name for each in self.folders]
        return next(filter(Path.exists, files), files[0]).read_text()

    def stat(self):
        return {key: int(value) for key, value in map(str.split, self.read("memory.stat").splitlines())}

    def memory(self):
        """Anonymous memory, files, inactive files, and the kernel's."""
        stat = self.stat()
        if self.is_v2:
            return stat["anon"], stat["file"], stat["inactive_file"], stat["kernel"]
        kernel = int(self.read("memory.kmem.usage_in_bytes"))
        return stat["total_rss"], stat["total_cache"], stat["total_inactive_file"], kernel

    def of_files(self, key):
        return self.stat()[key if self.is_v2 else f"total_{key}"]

    def mapped_files(self):
        return self.of_files("file_mapped" if self.is_v2 else "mapped_file")

    def needed(self):
        """Anonymous and shared memory, and half of the mapped files."""
        stat = self.stat()
        if self.is_v2:
            return stat["anon"] + stat["shmem"] + stat["file_mapped"] // 2
        return stat["total_rss"] + stat["total_shmem"] + stat["total_mapped_file"] // 2

    def needed_outside(self, pods):
        """A pod may take or free memory between two reads."""
        before, whole, after = pods.needed(), self.needed(), pods.needed()
        return whole - max(before, after)


def free_reserve():
    """The zones' high watermarks, as the kernel itself gives them."""
    return 4096 * sum(map(int, re.findall(r"^ +high +(\d+)$", Path("/proc/zoneinfo").read_text(), re.MULTILINE)))


def unreclaimable_kernel_memory():
    info = meminfo()
    return sum(info[key] for key in ("SUnreclaim", "KernelStack", "PageTables", "Percpu"))


def filling(name, medium, mebibytes, empty_files=0):
    """It reads its file twice, which makes the pages active. The empty files take the kernel's memory."""
    script = (
        f"cd /data; dd if=/dev/zero of=a bs=1M count={mebibytes}; cat a a >/dev/null; "
        f"seq {empty_files} | xargs -r touch; exec sleep 9999"
    )
    pod = objects.pod(name, "lab")
    pod["spec"]["containers"][0] |= {
        "command": ["sh", "-c", script],
        "volumeMounts": [{"name": "a", "mountPath": "/data"}],
    }
    pod["spec"]["volumes"] = [{"name": "a", "emptyDir": {"medium": medium}}]
    return pod
