"""`tare plan`, `policies` and `compare`, as a user runs them."""

import json
import os
import pty
import random
import shlex
import shutil
import subprocess

import pytest
import yaml

from harness import objects
from harness.api import NODES
from harness.hosts import MEMORY, Host
from harness.tools import GI, MI, TARE, run, tare, tare_json

MACHINE = ["--cpus", "112", "--memory", "448Gi"]
PRESETS = "ack ack-legacy aks aks-hardened aks-legacy eks gke gke-1.37 openshift openshift-4.21 vke".split()  # noqa: SIM905
HEAD = "apiVersion: tare.dev/v1alpha1\nkind: ReservationPolicy\nmetadata: {name: mine}\nspec:\n"


def test_the_default_policy_for_112_cores():
    plan = tare_json("plan", *MACHINE)
    assert plan["kubeReserved"] == plan["systemReserved"] == {"cpuMillis": 1100, "memoryBytes": 8048 * MI, "pids": 1000}
    assert plan["evictionHard"]["memoryBytes"] == 300 * MI
    assert plan["allocatable"] == {"cpuMillis": 109800, "memoryBytes": 442356 * MI}


def test_fixed_values_win():
    plan = tare_json("plan", *MACHINE, "--kube-reserved", "memory=1Gi", "--eviction-hard", "memory.available<1Gi")
    assert plan["kubeReserved"] == {"cpuMillis": 1100, "memoryBytes": GI, "pids": 1000}
    assert plan["allocatable"]["memoryBytes"] == 446 * GI - 8048 * MI


@pytest.mark.parametrize(
    ("memory", "system", "threshold"), [("32767Mi", 300, 375), ("32Gi", 400, 512), ("128Gi", 700, 512)]
)
def test_a_fixed_value_may_step_with_memory_as_aks_hardened_does_with_azure_cni(memory, system, threshold):
    steps = "--system-reserved=memory=300Mi + 100Mi per 32Gi"
    plan = tare_json("plan", "--policy=aks-hardened", "--cpus=8", "--memory", memory, steps)
    assert (plan["systemReserved"]["memoryBytes"], plan["evictionHard"]["memoryBytes"]) == (system * MI, threshold * MI)


def test_says_that_fixed_values_alone_go_over_the_default_preset():
    assert "preset vke" in tare("plan", *MACHINE, "--kube-reserved=cpu=1").stderr
    assert not tare("plan", *MACHINE, "--kube-reserved=cpu=1", "--policy=vke").stderr


def test_reads_offline_cpus_huge_pages_and_the_nodes_own_settings(tmp_path):
    host = Host(tmp_path, "eks")
    host.write("/sys/devices/system/cpu/online", "0-3,8-11\n")
    host.write("/sys/kernel/mm/hugepages/hugepages-2048kB/nr_hugepages", "512\n")
    plan = tare_json("plan", host.flag, "--policy", "eks")
    assert plan["capacity"].items() >= {"cpuMillis": 8000, "memoryBytes": MEMORY, "pids": 120000}.items()
    assert plan["allocatable"]["memoryBytes"] == MEMORY - GI - (255 + 11 * 58 + 100) * MI


def test_reserved_system_cpus_override_both_cpu_reservations(tmp_path):
    host = Host(tmp_path, "kubeadm")
    host.append("/var/lib/kubelet/config.yaml", "reservedSystemCPUs: 0-1\n")
    assert tare_json("plan", host.flag)["allocatable"]["cpuMillis"] == 2000


@pytest.mark.parametrize("name", PRESETS)
def test_a_printed_preset_plans_as_the_preset_does(name, tmp_path):
    (tmp_path / "mine.yaml").write_text(tare("policies", name).stdout)
    machine = [*MACHINE, "--storage", "100Gi", "--pids", "32768"]
    plan = tare_json("plan", *machine, "--policy", name)
    assert tare_json("plan", *machine, "--policy", tmp_path / "mine.yaml") == plan
    assert plan in tare_json("compare", *machine)


def test_every_preset_names_its_source():
    assert {each["name"] for each in tare_json("policies") if each["source"]} == set(PRESETS)


def test_flags_survive_a_shell_and_agree_with_the_other_outputs():
    words = run("sh", "-c", "printf '%s\\n' " + tare("plan", *MACHINE, "-o", "flags").stdout).stdout.split()
    assert "--kube-reserved=cpu=1100m,memory=8048Mi,pid=1000" in words
    assert any(word.startswith("--eviction-hard=") and "memory.available<300Mi" in word for word in words)
    config = yaml.safe_load(tare("plan", *MACHINE, "-o", "kubelet").stdout)
    assert config["kubeReserved"] == {"cpu": "1100m", "memory": "8048Mi", "pid": "1000"}
    assert config["evictionHard"]["nodefs.available"] == "10%"
    assert yaml.safe_load(tare("plan", *MACHINE, "-o", "karpenter").stdout)["kubelet"].items() < config.items()


def test_colour_is_only_for_a_terminal_that_wants_it():
    def on_a_terminal(**env):
        ours, theirs = pty.openpty()
        subprocess.run([TARE, "plan", *MACHINE], stdout=theirs, env=env, check=True)
        return os.read(ours, 65536)

    assert b"\x1b[" in on_a_terminal()
    assert b"\x1b[" not in on_a_terminal(NO_COLOR="1")
    assert "\x1b" not in tare("plan", *MACHINE, "--explain").stdout


def test_warns_above_the_limit():
    assert "maxReservedPercent" in tare("plan", *MACHINE, "--kube-reserved", "memory=60%").stderr


@pytest.mark.parametrize("disk", ["20Gi", "100Gi"])
def test_gkes_share_of_an_ordinary_disk_is_within_the_limit(disk):
    assert not tare("plan", *MACHINE, "--policy=gke", "--storage", disk).stderr


def test_runs_in_an_empty_chroot(tmp_path):
    shutil.copy(TARE, tmp_path)
    as_root = [] if os.geteuid() == 0 else ["sudo"]
    printed = run(*as_root, "/usr/sbin/chroot", tmp_path, "/tare", "plan", *MACHINE, "-o", "json").stdout
    assert json.loads(printed) == tare_json("plan", *MACHINE)


ORDINARY = {
    "crlf and a bom": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "json": lambda text: json.dumps(yaml.safe_load(text), indent="\t"),
    "among other documents": lambda text: f"---\nkind: Namespace\n---\n# ours\n{text}---\n",
    "in a list": lambda text: yaml.dump({"apiVersion": "v1", "kind": "List", "items": [yaml.safe_load(text)]}),
}


@pytest.mark.parametrize("form", ORDINARY)
def test_ordinary_files_read_as_clean_ones(form):
    text = ORDINARY[form](tare("policies", "gke").stdout)
    assert tare_json("plan", *MACHINE, "--policy", "-", input=text) == tare_json("plan", *MACHINE, "--policy", "gke")


def test_a_policy_as_kubectl_prints_it_is_ordinary(cluster, api):
    cluster.kubectl("apply", "-f", "-", input=tare("policies", "gke").stdout)
    text = cluster.kubectl("get", "reservationpolicy/gke", "-o", "yaml", "--show-managed-fields").stdout
    assert tare_json("plan", *MACHINE, "--policy", "-", input=text) == tare_json("plan", *MACHINE, "--policy", "gke")


MISTAKES = [
    ("memroy: {percent: 5}", ["memroy", "memory"]),
    ("preset: gkee", ["preset", "gke"]),
    ("memory: {percent: 5, percent: 6}", ["percent", "duplicate"]),
    ("memory: {tiers: [{upTo: 8Gi, percent: 9}, {upTo: 4Gi, percent: 5}, {percent: 1}]}", ["memory.tiers[1].upTo"]),
    ("memory: {tiers: [{upTo: 8Gi, percent: 9}]}", ["memory.tiers[0]", "last tier"]),
    ("memory: {tiers: [{upTo: 8GB, percent: 9}, {percent: 1}]}", ["memory.tiers[0].upTo", "8Gi"]),
    ("memory: {percent: -1}", ["memory.percent"]),
    ("memory: {percent: 101}", ["memory.percent"]),
    ("kubeReserved: {memory: 100m}", ["kubeReserved.memory", "100Mi"]),
    ("kubeReserved: {memory: -1Gi}", ["kubeReserved.memory", "negative"]),
    ("kubeReserved: {memory: 99999999999999999999Gi}", ["kubeReserved.memory", "large"]),
    ("evictionHard: {memory.available: 0}", ["evictionHard", "0%"]),
    ("systemReserved: {memory: 200Mi + 100Mi per 32GB}", ["systemReserved.memory", "32Gi"]),
    ("systemReserved: {memory: 1Gi; 2Gi beyond 8Gi}", ["systemReserved.memory", "form"]),
    ("systemReserved: {memory: 1Gi + 1Gi per 0Gi}", ["systemReserved.memory", "zero"]),
    ("systemReserved: {cpu: 1 + 1 per 8}", ["systemReserved.cpu"]),
    ("rollout: {mode: Everything}", ["rollout.mode"]),
]


@pytest.mark.parametrize(("line", "words"), MISTAKES)
def test_the_command_and_the_crd_refuse_a_mistake(line, words, tmp_path, cluster):
    file = tmp_path / "mine.yaml"
    file.write_text(f"{HEAD}  pids: {{base: 100}}\n  {line}\n")
    done = tare("plan", *MACHINE, "--policy", file, status=2)
    assert not done.stdout
    for word in [f"{file}:6", *words]:
        assert word in done.stderr
    if "duplicate" not in words:  # kubectl drops a duplicate before the server sees it
        cluster.kubectl("apply", "--dry-run=server", "-f", file, status=1)


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{i + 1}: &a{i + 1} [{f'*a{i}, ' * 9}]\n" for i in range(12))


@pytest.mark.parametrize(
    ("text", "cause"),
    [("#" * (4 * MI + 1), "4 MiB"), ("[" * 100_000, "64"), (BOMB, "alias")],
    ids=["large", "deep", "bomb"],
)
def test_refuses_input_past_its_limits(text, cause, tmp_path):
    (tmp_path / "p.yaml").write_text(text)
    assert cause in tare("plan", *MACHINE, "--policy", tmp_path / "p.yaml", status=2).stderr


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--cpus 2 --memory 8GB", "8Gi"),
        ("--cpus 0 --memory 8Gi", "--cpus"),
        ("--cpus 2 --memory 8Gi --kube-reserved memory=8Gi", "leave"),
        ("--policy eksx", "eks"),
        ("--policy ''", "empty"),
        ("--nonsense", "--nonsense"),
    ],
)
def test_refuses_bad_flags(flags, cause):
    assert cause in tare("plan", *shlex.split(flags), status=2).stderr


def test_quantities_agree_with_the_api_server(api):
    def canonical(text):
        node = objects.node("quantities")
        node["status"]["capacity"] = {"amount": text}
        return api.create(NODES + "?dryRun=All", node)["status"]["capacity"]["amount"]

    def through_tare(resource, text):
        machine = ["--cpus", "100000", "--memory", "100Ti", "--kube-reserved", f"{resource}={text}"]
        return yaml.safe_load(tare("plan", *machine, "-o", "kubelet").stdout)["kubeReserved"][resource]

    chance = random.Random(1)
    for _ in range(100):
        number = chance.choice([1, 1000, 1024, 1536, chance.randrange(1, 9999)]) / chance.choice([1, 2, 4, 8])
        for resource, unit in [("cpu", ""), ("memory", chance.choice(["Ki", "Mi", "Gi", "k", "M", "G", "e3"]))]:
            ours = through_tare(resource, f"{number}{unit}")
            assert ours == canonical(ours) == through_tare(resource, canonical(f"{number}{unit}"))
