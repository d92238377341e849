"""Seeded problems that need no outside data. The machines, prices and pods are all made up."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from random import Random
from typing import Any

Record = dict[str, Any]
GIB = 1 << 30
# For each accelerator: its price per hour, and the cores that come with one.
ACCELERATORS = {"small": (0.35, 8), "medium": (0.8, 12), "large": (2.4, 16)}


def node_type(rng: Random, index: int) -> Record:
    """Every other type has GPUs. Prices are linear in size, give or take a tenth."""
    record: Record = {"name": f"t{index}"}
    if index % 2:
        accelerator = list(ACCELERATORS)[index // 2 % len(ACCELERATORS)]
        gpu_price, cores_per_gpu = ACCELERATORS[accelerator]
        gpus = 8 if index < 6 else rng.choice((1, 1, 2, 4, 8))
        cores = gpus * cores_per_gpu * rng.choice((1, 2))
        record["accelerator_type"] = accelerator
    else:
        gpu_price, gpus = 0, 0
        cores = 64 if index == 0 else rng.choice((4, 8, 16, 32, 48, 64, 96))
    gib = cores * (8 if index < 6 else rng.choice((2, 4, 8)))
    record["price"] = round(
        (cores * 0.03 + gib * 0.004 + gpus * gpu_price) * rng.uniform(0.9, 1.1), 3
    )
    record["resources"] = {"CPU": cores, "memory": gib * GIB} | ({"GPU": gpus} if gpus else {})
    return record


def catalogue(rng: Random, count: int) -> list[Record]:
    """The first six types are large enough for any shape."""
    return [node_type(rng, index) for index in range(count)]


def shape(rng: Random, shared: bool) -> Record:
    cores = rng.randrange(10, 240) / 10
    resources = {"CPU": cores, "memory": round(cores * rng.uniform(1, 7) * 1024) << 20}
    record: Record = {"resources": resources}
    if rng.random() < 0.7:
        resources["GPU"] = rng.choice((1, 1, 1, 1, 2, 4))
        if shared and rng.random() < 0.6:
            resources["GPU"] = rng.randrange(10, 85) / 100
        if rng.random() < 0.35:
            record["accelerator_type"] = sorted(rng.sample(list(ACCELERATORS), rng.choice((1, 2))))
    return record


def pods(rng: Random, shapes: int, copies: int, shared: bool = False) -> list[Record]:
    """A few shapes have most of the copies, as in real queues."""
    weights = [1 / rank for rank in range(1, shapes + 1)]
    extra = Counter(rng.choices(range(shapes), weights, k=copies - shapes))
    return [{"id": f"d{i}", "count": 1 + extra[i], **shape(rng, shared)} for i in range(shapes)]


def running_nodes(rng: Random, types: list[Record], count: int) -> list[Record]:
    nodes = []
    for index in range(count):
        kind = rng.choice(types)
        node: Record = {"id": f"n{index}", "type": kind["name"]}
        if rng.random() < 0.15:
            node["idle_s"] = rng.randrange(120)
        else:
            node["used"] = {
                name: max(1, int(amount * rng.uniform(0.4, 1)))
                for name, amount in kind["resources"].items()
            }
        nodes.append(node)
    return nodes


def burst(rng: Random, types: int, shapes: int, copies: int, shared: bool = False) -> Record:
    return {"node_types": catalogue(rng, types), "demands": pods(rng, shapes, copies, shared)}


def warm(rng: Random, nodes: int, shapes: int, copies: int) -> Record:
    problem = burst(rng, 12, shapes, copies)
    problem["nodes"] = running_nodes(rng, problem["node_types"], nodes)
    return problem | {"policy": {"idle_timeout_s": 60}}


def gangs(rng: Random, count: int) -> Record:
    def gang(index: int) -> Record:
        resources = {"CPU": rng.choice((2, 4, 8)), "memory": rng.choice((8, 32)) * GIB, "GPU": 1}
        return {
            "id": f"g{index}",
            "strategy": rng.choice(("PACK", "SPREAD", "STRICT_PACK", "STRICT_SPREAD")),
            "bundles": [
                {"id": f"g{index}.0", "count": rng.choice((2, 4, 8)), "resources": resources}
            ],
        }

    return burst(rng, 12, 20, 60) | {"gangs": [gang(index) for index in range(count)]}


def capped(rng: Random) -> Record:
    problem = burst(rng, 20, 50, 400, shared=True)
    for kind in problem["node_types"]:
        kind["max"] = rng.randrange(8, 20)
    return problem


def serving(rng: Random) -> Record:
    problem = burst(rng, 20, 40, 250)
    for demand in problem["demands"][::2]:
        demand["max_per_node"] = rng.choice((1, 2, 4))
    return problem


def quota(rng: Random) -> Record:
    """More work than the quota allows, at three priorities."""
    problem = burst(rng, 20, 40, 250)
    for demand in problem["demands"]:
        demand["priority"] = rng.randrange(3)
    asked = sum(d["count"] * d["resources"].get("GPU", 0) for d in problem["demands"])
    return problem | {"policy": {"limits": {"GPU": asked * 3 // 4}}}


def slices(rng: Random) -> Record:
    problem = gangs(rng, 10)
    for kind in problem["node_types"][1::4]:
        kind["hosts"] = 4
    for gang in problem["gangs"]:
        if not gang["strategy"].startswith("STRICT"):
            gang["within"] = "replica"
    return problem


FAMILY: dict[str, Callable[[Random], Record]] = {
    "burst-small": lambda rng: burst(rng, 10, 12, 20),
    "burst": lambda rng: burst(rng, 30, 60, 300),
    "catalogue": lambda rng: burst(rng, 400, 40, 120),
    "shared": lambda rng: burst(rng, 20, 60, 300, shared=True),
    "capped": capped,
    "serving": serving,
    "warm": lambda rng: warm(rng, 60, 50, 300),
    "gangs": lambda rng: gangs(rng, 30),
    "quota": quota,
    "slices": slices,
    "large": lambda rng: burst(rng, 30, 120, 100_000, shared=True),
}


def save(problem: Record, path: Path) -> Path:
    path.write_text(json.dumps(problem))
    return path


def write_family(folder: Path, seed: int) -> list[Path]:
    return [
        save(make(Random(f"{name}/{seed}")), folder / f"{name}.json")
        for name, make in FAMILY.items()
    ]
