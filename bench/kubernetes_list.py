#!/usr/bin/env python3
"""Plans a large cluster from one compact JSON List, as `kubectl get nodes,pods -A` fills it."""

from __future__ import annotations

import argparse
import json
import os
import random
import sys
import tempfile
import uuid
from collections.abc import Iterator
from pathlib import Path

from generate import Record
from measure import BenchError, Planners, run
from run import DEFAULT_BUILD
from tables import duration, figure, markdown, replace_section

STAMP = "2025-06-01T08:00:00Z"
HOST = "kubernetes.io/hostname"
GPU = "nvidia.com/gpu"
DAEMONS = ("kube-proxy", "network", "log-agent")
# Instance type, CPUs, GiB, GPUs, price, share of the Nodes.
POOLS = [
    ("m6i.4xlarge", 16, 64, 0, 0.768, 30),
    ("m6i.8xlarge", 32, 128, 0, 1.536, 30),
    ("c6i.8xlarge", 32, 64, 0, 1.36, 15),
    ("r6i.4xlarge", 16, 128, 0, 1.008, 15),
    ("g5.12xlarge", 48, 192, 4, 5.672, 8),
    ("p4d.24xlarge", 96, 1152, 8, 32.77, 2),
]


def conditions(*kinds: str, status: str = "True", **fields: str) -> list[Record]:
    return [{"type": k, "status": status, "lastTransitionTime": STAMP, **fields} for k in kinds]


def metadata(rng: random.Random, name: str, labels: Record) -> Record:
    return {
        "name": name,
        "uid": str(uuid.UUID(int=rng.getrandbits(128))),
        "resourceVersion": str(rng.randrange(10**9)),
        "creationTimestamp": STAMP,
        "labels": labels,
    }


def make_node(rng: random.Random, number: int) -> Record:
    instance, cpu, gib, gpus, price, _ = rng.choices(POOLS, [pool[-1] for pool in POOLS])[0]
    name, zone = f"ip-10-0-{number // 250}-{number % 250}", f"zone-{number % 3}"
    labels = {HOST: name, "kubernetes.io/os": "linux", "kubernetes.io/arch": "amd64"}
    labels |= {"topology.kubernetes.io/zone": zone, "topology.kubernetes.io/region": "region"}
    labels |= {"node.kubernetes.io/instance-type": instance}
    labels |= {"eks.amazonaws.com/nodegroup": instance.replace(".", "-")}
    offers = {"cpu": f"{cpu * 1000 - 110}m", "memory": f"{gib * 1000 * 1024}Ki", "pods": "234"}
    offers |= {"ephemeral-storage": "95491281146", "hugepages-2Mi": "0", GPU: str(gpus)}
    pressures = conditions("MemoryPressure", "DiskPressure", "PIDPressure", status="False")
    images = [f"registry.example/image-{i}@sha256:{rng.getrandbits(256):064x}" for i in range(25)]
    return {
        "apiVersion": "v1",
        "kind": "Node",
        "metadata": metadata(rng, name, labels) | {"annotations": {"scaleplan/price": str(price)}},
        "spec": {"taints": [{"key": GPU, "effect": "NoSchedule"}] if gpus else []},
        "status": {
            "allocatable": offers,
            "capacity": offers,
            "conditions": pressures + conditions("Ready", lastHeartbeatTime=STAMP),
            "images": [{"names": [image], "sizeBytes": 123456789} for image in images],
        },
    }


def make_container(name: str, requests: Record) -> Record:
    limits = {key: amount for key, amount in requests.items() if key != "cpu"}
    return {
        "name": name,
        "image": f"registry.example/team/{name}:1.24.3",
        "imagePullPolicy": "IfNotPresent",
        "env": [{"name": f"SETTING_{i}", "value": f"value-of-setting-{i}"} for i in range(5)],
        "ports": [{"containerPort": 8080, "name": "http", "protocol": "TCP"}],
        "resources": {"requests": requests, "limits": limits},
        "readinessProbe": {"httpGet": {"path": "/healthz", "port": 8080}, "periodSeconds": 10},
        "terminationMessagePath": "/dev/termination-log",
        "volumeMounts": [{"name": "token", "mountPath": "/var/run/secrets", "readOnly": True}],
    }


def make_spec(rng: random.Random, app: str, gpus: int) -> Record:
    requests = {"cpu": f"{rng.choice((100, 250, 250, 500, 1000))}m"}
    requests["memory"] = f"{rng.choice((128, 256, 512, 1024, 2048, 4096))}Mi"
    lost = ("node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable")
    tolerations: list[Record] = [
        {"key": key, "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 300}
        for key in lost
    ]
    if gpus:
        requests[GPU] = str(gpus)
        tolerations.append({"key": GPU, "operator": "Exists", "effect": "NoSchedule"})
    sources = [{"serviceAccountToken": {"expirationSeconds": 3607, "path": "token"}}]
    spec: Record = {
        "containers": [make_container(app, requests)],
        "dnsPolicy": "ClusterFirst",
        "nodeSelector": {"kubernetes.io/os": "linux"},
        "priority": rng.choice((0, 0, 0, 1000)),
        "restartPolicy": "Always",
        "schedulerName": "default-scheduler",
        "serviceAccountName": app,
        "tolerations": tolerations,
        "volumes": [{"name": "token", "projected": {"defaultMode": 420, "sources": sources}}],
    }
    if rng.random() < 0.3:
        spec["containers"].append(make_container("proxy", {"cpu": "50m", "memory": "64Mi"}))
    if rng.random() < 0.1:
        rule = {"topologyKey": HOST, "labelSelector": {"matchLabels": {"app": app}}}
        required = {"requiredDuringSchedulingIgnoredDuringExecution": [rule]}
        spec["affinity"] = {"podAntiAffinity": required}
    return spec


def make_status(rng: random.Random, spec: Record) -> Record:
    statuses = [
        {
            "name": container["name"],
            "containerID": f"containerd://{rng.getrandbits(256):064x}",
            "image": container["image"],
            "allocatedResources": container["resources"]["requests"],
            "resources": container["resources"],
            "ready": True,
            "restartCount": 0,
            "state": {"running": {"startedAt": STAMP}},
        }
        for container in spec["containers"]
    ]
    return {
        "phase": "Running",
        "conditions": conditions("Initialized", "Ready", "ContainersReady", "PodScheduled"),
        "containerStatuses": statuses,
        "qosClass": "Burstable",
        "startTime": STAMP,
    }


def make_pod(rng: random.Random, kind: str, app: str, spec: Record, node: str | None) -> Record:
    owner = {"apiVersion": "apps/v1", "kind": kind, "name": f"{app}-7c9d8", "controller": True}
    labels = {"app": app, "pod-template-hash": "7c9d8", "app.kubernetes.io/version": "1.24.3"}
    about = metadata(rng, f"{app}-7c9d8-{rng.getrandbits(40):x}", labels)
    waiting = {"phase": "Pending", "conditions": conditions("PodScheduled", status="False")}
    return {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": about | {"namespace": f"team-{app[-2:]}", "ownerReferences": [owner]},
        "spec": spec | {"nodeName": node} if node else spec,
        "status": make_status(rng, spec) if node else waiting,
    }


def make_items(rng: random.Random, node_count: int, pod_count: int) -> Iterator[Record]:
    """Each Node is filled to near its CPUs, and the Pods that are left over wait."""
    nodes = [make_node(rng, number) for number in range(node_count)]
    yield from nodes
    apps = [f"app{i}" for i in range(pod_count // 50 + 20)]
    specs = {app: make_spec(rng, app, int(i % 20 == 0)) for i, app in enumerate(apps)}
    specs |= {name: make_spec(rng, name, 0) for name in DAEMONS}
    on_cpus = [app for i, app in enumerate(apps) if i % 20]
    made = 0
    for node in nodes:
        name, offers = node["metadata"]["name"], node["status"]["allocatable"]
        count = int(offers[GPU]) or int(offers["cpu"][:-1]) // 930
        chosen = rng.choices(apps[::20] if int(offers[GPU]) else on_cpus, k=count)
        for app in [*DAEMONS, *dict.fromkeys(chosen)][: pod_count - made]:
            yield make_pod(
                rng, "DaemonSet" if app in DAEMONS else "ReplicaSet", app, specs[app], name
            )
            made += 1
    growing = rng.sample(apps, len(apps) // 10)
    for app in rng.choices(growing, k=pod_count - made):
        yield make_pod(rng, "ReplicaSet", app, specs[app], None)


def write_list(path: Path, items: Iterator[Record]) -> None:
    with path.open("w") as file:
        file.write('{"apiVersion":"v1","items":[')
        for number, item in enumerate(items):
            file.write("," * (number > 0) + json.dumps(item, separators=(",", ":")))
        file.write('],"kind":"List","metadata":{"resourceVersion":""}}')


def cpu_seconds() -> float:
    times = os.times()
    return times.children_user + times.children_system


def report(planners: Planners, listing: Path, ray_problem: Path | None) -> str:
    started = cpu_seconds()
    done = run(planners.scaleplan, "plan", listing, "-o", "json")
    seconds, mib = cpu_seconds() - started, listing.stat().st_size / 2**20
    placed = sum(p.get("count", 1) * sum(p["demands"].values()) for p in done.output["placements"])
    rows = [
        ["the file, MiB", figure(mib, 0)],
        ["waiting Pods placed", figure(placed, 0)],
        ["nodes launched", figure(sum(launch["count"] for launch in done.output["launch"]), 0)],
        ["CPU time, start to exit", duration(seconds)],
        ["peak memory / the file", figure(done.peak_mib and done.peak_mib / mib, 2)],
    ]
    if ray_problem:
        ray_seconds = planners.ray(ray_problem).seconds
        rows.append([f"Ray's CPU time for {ray_problem.stem}", duration(ray_seconds)])
        rows.append(["our time / Ray's", figure(seconds / ray_seconds, 2)])
    return markdown(["", "measured"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--nodes", type=int, default=5000, help="(default: 5000)")
    add("--pods", type=int, default=150000, help="(default: 150000)")
    add("--seed", type=int, default=1, help="(default: 1)")
    add("--list", type=Path, metavar="FILE", help="use this List, and write it if it is missing")
    add("--ray", type=Path, metavar="PROBLEM", help="also time Ray's scheduler on this problem")
    add("--ray-python", default=sys.executable, metavar="PATH", help="a Python that has Ray")
    add("--into", type=Path, metavar="PAGE", help="also put the table into a Markdown page")
    add("--build", type=Path, default=DEFAULT_BUILD, metavar="DIR", help="the build folder")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        listing = arguments.list or Path(scratch, "cluster.json")
        if not listing.exists():
            rng = random.Random(arguments.seed)
            write_list(listing, make_items(rng, arguments.nodes, arguments.pods))
        table = report(Planners(arguments.build, 1, arguments.ray_python), listing, arguments.ray)
    print(table)
    if arguments.into:
        replace_section(arguments.into, "list", table)


if __name__ == "__main__":
    try:
        main()
    except (BenchError, OSError) as error:
        sys.exit(str(error))
