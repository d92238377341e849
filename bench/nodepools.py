#!/usr/bin/env python3
"""Times what three NodePools add to a plan, over a price list in three zones with spot."""

from __future__ import annotations

import argparse
import csv
import json
import random
import resource
import statistics
import sys
import tempfile
from pathlib import Path

from generate import Record
from measure import BenchError, Planners, run
from run import DEFAULT_BUILD
from tables import duration, figure, markdown, replace_section

AWS = "karpenter.k8s.aws/instance-"
ZONES = ("us-east-1a", "us-east-1b", "us-east-1c")
REPEATS = 7


def write_offerings(source: Path, path: Path, rng: random.Random) -> None:
    """A spot price is a random 30% to 60% of the one on demand."""
    with source.open() as lines, path.open("w") as file:
        rows = list(csv.DictReader(lines))
        writer = csv.DictWriter(file, [*rows[0], "zone", "capacity_type"])
        writer.writeheader()
        for row in rows:
            for zone in ZONES:
                spot = f"{float(row['usd_per_hour']) * rng.uniform(0.3, 0.6):.4f}"
                writer.writerow(row | {"zone": zone, "capacity_type": "on-demand"})
                writer.writerow(row | {"zone": zone, "capacity_type": "spot", "usd_per_hour": spot})


def thing(api: str, kind: str, name: str, spec: Record) -> Record:
    return {"apiVersion": api, "kind": kind, "metadata": {"name": name}, "spec": spec}


def nodepool(name: str, *requirements: tuple[str, str, list[str]]) -> Record:
    template = {
        "nodeClassRef": {"group": "karpenter.k8s.aws", "kind": "EC2NodeClass", "name": "default"},
        "requirements": [dict(zip(("key", "operator", "values"), each)) for each in requirements],
    }
    spec = {"limits": {"cpu": 2000}, "template": {"spec": template}}
    return thing("karpenter.sh/v1", "NodePool", name, spec)


def make_pools(overlap: bool) -> list[Record]:
    no_gpu: tuple[str, str, list[str]] = (AWS + "gpu-count", "DoesNotExist", [])
    pools = [
        nodepool("amd64", no_gpu, ("kubernetes.io/arch", "In", ["amd64"])),
        nodepool("arm64", no_gpu, ("kubernetes.io/arch", "In", ["arm64"])),
        nodepool("gpu", (AWS + "gpu-count", "Exists", [])),
    ]
    node_class = thing("karpenter.k8s.aws/v1", "EC2NodeClass", "default", {})
    return [node_class, *(map(nodepool, "abc") if overlap else pools)]


def make_work(rng: random.Random) -> list[Record]:
    """200 Pods of 20 Deployments, two of which ask for a GPU."""
    found = []
    for number in range(20):
        limits = {"cpu": rng.choice((0.5, 1, 2, 4)), "memory": f"{rng.choice((1, 2, 4, 8))}Gi"}
        limits |= {"nvidia.com/gpu": 1} if number < 2 else {}
        pod = {"containers": [{"name": "main", "resources": {"limits": limits}}]}
        spec = {"replicas": 10, "template": {"spec": pod}}
        found.append(thing("apps/v1", "Deployment", f"app{number}", spec))
    return found


def cpu_seconds(*command: object) -> float:
    def so_far() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    times = []
    for _ in range(REPEATS):
        started = so_far()
        run(*command)
        times.append(so_far() - started)
    return statistics.median(times)


def report(planners: Planners, prices: Path, folder: Path, ray_problem: Path | None) -> str:
    rng = random.Random(1)
    offerings, manifests = folder / "offerings.csv", folder / "manifests.json"
    write_offerings(prices, offerings, rng)
    work, files = make_work(rng), (offerings, manifests)
    ray_seconds = planners.ray(ray_problem).seconds if ray_problem else None
    rows, alone = [], 0.0
    for name, pools in (
        ("the list alone", []),
        ("three pools that share it out", make_pools(overlap=False)),
        ("three pools that each allow all of it", make_pools(overlap=True)),
    ):
        manifests.write_text(json.dumps({"kind": "List", "items": work + pools}))
        types = len(run(planners.scaleplan, "convert", *files).output["node_types"])
        seconds = cpu_seconds(planners.scaleplan, "plan", *files, "-o", "json")
        alone = alone or seconds
        added = (seconds - alone) / ray_seconds if ray_seconds and pools else None
        rows.append([name, figure(types, 0), duration(seconds), figure(added, 2)])
    return markdown(["", "types", "CPU time", "time added / Ray's"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("prices", type=Path, help="EC2's instance types, with the price as usd_per_hour")
    add("--ray", type=Path, metavar="PROBLEM", help="also time Ray's scheduler on this problem")
    add("--ray-python", default=sys.executable, metavar="PATH", help="a Python that has Ray")
    add("--into", type=Path, metavar="PAGE", help="also put the table into a Markdown page")
    add("--build", type=Path, default=DEFAULT_BUILD, metavar="DIR", help="the build folder")
    arguments = parser.parse_args()
    planners = Planners(arguments.build, 1, arguments.ray_python)
    with tempfile.TemporaryDirectory() as scratch:
        table = report(planners, arguments.prices, Path(scratch), arguments.ray)
    print(table)
    if arguments.into:
        replace_section(arguments.into, "nodepools", table)


if __name__ == "__main__":
    try:
        main()
    except (BenchError, OSError) as error:
        sys.exit(str(error))
