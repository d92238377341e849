#!/usr/bin/env python3
"""Plans 300 services with 3,000 copies on 5,000 offerings, with and without rules of topology.

Half of the services are spread over zones, and a quarter over nodes. All figures are made up.
"""

from __future__ import annotations

import argparse
import sys
import tempfile
from collections import Counter
from pathlib import Path
from random import Random

from generate import GIB, Record, save
from measure import BenchError, Planners
from nodepools import cpu_seconds
from run import DEFAULT_BUILD
from tables import duration, figure, markdown, replace_section

ZONES = "abc"


def offerings(rng: Random, count: int) -> list[Record]:
    """Each machine in each zone, on demand and as spot, whose price differs by zone."""
    types: list[Record] = []
    while len(types) < count:
        machine = f"m{len(types) // (2 * len(ZONES))}"
        cores = rng.choice((2, 4, 8, 16, 32, 48, 64, 96))
        gib = cores * rng.choice((2, 4, 8))
        price = (cores * 0.03 + gib * 0.004) * rng.uniform(0.9, 1.4)
        resources = {"CPU": cores - 0.1, "memory": (gib - 1) * GIB, "pods": min(15 * cores, 110)}
        types += [
            {
                "name": f"{machine}-{zone}-{market}",
                "price": round(price * share, 4),
                "resources": resources,
                "labels": {"zone": zone, "market": market},
            }
            for zone in ZONES
            for market, share in (("on-demand", 1), ("spot", rng.uniform(0.3, 0.6)))
        ]
    return types[:count]


def services(rng: Random, count: int, copies: int) -> list[Record]:
    weights = [1 / rank**0.5 for rank in range(1, count + 1)]
    extra = Counter(rng.choices(range(count), weights, k=copies - 2 * count))
    demands = []
    for index in range(count):
        cores = rng.choice((0.1, 0.25, 0.5, 0.5, 1, 1, 2, 4))
        memory = round(cores * rng.uniform(1, 6) * 1024) << 20
        demand: Record = {
            "id": f"s{index}",
            "count": 2 + extra[index],
            "resources": {"CPU": cores, "memory": memory, "pods": 1},
        }
        if rng.random() < 0.3:
            demand["selector"] = {"market": "on-demand"}
        demands.append(demand)
    return demands


def with_rules(demands: list[Record], min_domains: int = 1) -> list[Record]:
    over_zones, over_nodes = {"key": "zone", "min_domains": min_domains}, {"key": "node"}
    rules: tuple[list[Record], ...] = ([over_zones], [over_nodes], [over_zones], [])
    return [demand | {"spread": rules[i % 4]} for i, demand in enumerate(demands)]


def problems(seed: int) -> dict[str, Record]:
    rng = Random(seed)
    types, demands = offerings(rng, 5000), services(rng, 300, 3000)
    nodes = [
        {"id": kind["name"], "type": kind["name"], "used": kind["resources"]}
        for kind in types[: 2 * len(ZONES) : 2]
    ]
    base = {"node_types": types}
    return {
        "no rules": base | {"demands": demands},
        "a full node in each zone": base | {"demands": with_rules(demands), "nodes": nodes},
        "no nodes": base | {"demands": with_rules(demands)},
        "no nodes, `min_domains: 3`": base | {"demands": with_rules(demands, len(ZONES))},
    }


def report(planners: Planners, folder: Path, seed: int, ray_problem: Path | None) -> str:
    ray_seconds = min(planners.ray(ray_problem).seconds for _ in range(5)) if ray_problem else None
    rows = []
    for name, problem in problems(seed).items():
        path = save(problem, folder / "problem.json")
        plan = planners.plan(path, "balanced")
        seconds = cpu_seconds(planners.scaleplan, "plan", path, "-o", "json")
        rows.append(
            [
                name,
                figure(plan.cost, 2),
                figure(plan.cost / plan.bound if plan.bound else None, 3),
                figure(plan.unmet, 0),
                duration(seconds),
                figure(seconds / ray_seconds if ray_seconds else None, 2),
                figure(plan.peak_mib, 0),
            ]
        )
    return markdown(["", "cost", "/ bound", "unmet", "CPU time", "/ Ray's", "peak MiB"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--seed", type=int, default=1)
    add("--ray", type=Path, metavar="PROBLEM", help="also time Ray's scheduler on this problem")
    add("--ray-python", default=sys.executable, metavar="PATH", help="a Python that has Ray")
    add("--into", type=Path, metavar="PAGE", help="also put the table into a Markdown page")
    add("--build", type=Path, default=DEFAULT_BUILD, metavar="DIR", help="the build folder")
    arguments = parser.parse_args()
    planners = Planners(arguments.build, 1, arguments.ray_python)
    with tempfile.TemporaryDirectory() as scratch:
        table = report(planners, Path(scratch), arguments.seed, arguments.ray)
    print(table)
    if arguments.into:
        replace_section(arguments.into, "topology", table)


if __name__ == "__main__":
    try:
        main()
    except (BenchError, OSError) as error:
        sys.exit(str(error))
