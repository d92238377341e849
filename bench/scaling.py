"""What ten times the input costs at the fast effort, and what explaining costs."""

from __future__ import annotations

import sys
from collections.abc import Callable
from pathlib import Path
from random import Random

from compare import ratio
from generate import GIB, Record, burst, catalogue, gangs, running_nodes, save, warm
from measure import BenchError, Planners, Result
from tables import duration, figure, markdown

UNMET_SHAPES = 10_000
UNMET_TYPES = 1_000


def resource_names(rng: Random, count: int) -> Record:
    """Names that one node offers and one demand asks for, as Ray's placement groups make."""
    problem = burst(rng, 12, 100, 1000)
    types = {kind["name"]: kind for kind in problem["node_types"]}
    problem["nodes"] = running_nodes(rng, problem["node_types"], 1000)
    for node in problem["nodes"]:
        own = {f"group_{index}_{node['id']}": 1 for index in range(count // 1000)}
        node["resources"] = types[node["type"]]["resources"] | own
        problem["demands"].append({"id": f"on-{node['id']}", "resources": own})
    return problem


def sited_gangs(rng: Random, count: int, within: str) -> Record:
    """Gangs of up to 32 GPUs, on types of four hosts in three zones."""
    problem = gangs(rng, count)
    problem["node_types"] = [
        kind | {"name": f"{kind['name']}-{zone}", "hosts": 4, "labels": {"zone": zone}}
        for kind in problem["node_types"]
        for zone in "abc"
    ]
    for gang in problem["gangs"]:
        gang.update(within=within, strategy="PACK")
        gang["bundles"][0]["count"] *= rng.choice((1, 4))
    return problem


def pinned_pods(rng: Random, count: int) -> Record:
    """A pod for each node that selects it by name, as those of a new DaemonSet do."""
    problem = warm(rng, count, 20, 100)
    for node in problem["nodes"]:
        node["labels"] = {"host": node["id"]}
        problem["demands"].append(
            {"id": f"on-{node['id']}", "resources": {"CPU": 0.1}, "selector": node["labels"]}
        )
    return problem


# What grows, its size before, and a problem of a given size.
GROWTH: list[tuple[str, int, Callable[[Random, int], Record]]] = [
    ("nodes", 10_000, lambda rng, size: warm(rng, size, 200, 20_000)),
    ("nodes, each with a pod pinned to it", 3_000, pinned_pods),
    ("types", 1_000, lambda rng, size: burst(rng, size, 200, 2_000)),
    ("gangs", 1_000, gangs),
    ("gangs within a zone", 1_000, lambda rng, size: sited_gangs(rng, size, "zone")),
    ("gangs within a replica", 1_000, lambda rng, size: sited_gangs(rng, size, "replica")),
    ("resource names", 10_000, resource_names),
    ("shapes", 1_000, lambda rng, size: burst(rng, 30, size, 2 * size, shared=True)),
    ("shapes", 10_000, lambda rng, size: burst(rng, 30, size, 2 * size, shared=True)),
]

# For each reason, what it takes from every type and what it adds to the nth demand.
OBSTACLES: dict[str, tuple[Record, Callable[[int], Record]]] = {
    "unknown_resource": ({}, lambda n: {"resources": {f"licence-{n}": 1}}),
    "no_match": ({}, lambda n: {"selector": {"pool": f"team-{n}"}}),
    "too_large": ({}, lambda n: {"resources": {"memory": (4096 + n) * GIB}}),
    "unavailable": ({"available": 0}, lambda n: {}),
    "at_limit": ({"max": 0}, lambda n: {}),
}


def unmet_problem(rng: Random, reason: str) -> Record:
    restriction, obstacle = OBSTACLES[reason]
    types = [
        kind | restriction | {"labels": {"pool": f"pool-{index}"}}
        for index, kind in enumerate(catalogue(rng, UNMET_TYPES))
    ]
    demands = []
    for index in range(UNMET_SHAPES):
        resources = {
            "CPU": 1 + index / 1000,
            "memory": rng.randrange(1, 64) * GIB,
            "GPU": index % 3,
        }
        added = obstacle(index)
        demands.append(added | {"resources": resources | added.get("resources", {})})
    return {"node_types": types, "demands": demands}


def report(planners: Planners, seed: int, scratch: Path) -> str:
    def plan(name: str, problem: Record) -> Result:
        print(name, file=sys.stderr)
        return planners.plan(save(problem, scratch / "scaling.json"), "fast")

    growth = []
    for name, size, make in GROWTH:
        few, many = (plan(f"{n:,} {name}", make(Random(seed), n)) for n in (size, 10 * size))
        growth.append(
            [
                f"{size:,} to {10 * size:,} {name}",
                f"{duration(few.seconds)} to {duration(many.seconds)}",
                figure(ratio(many.seconds, few.seconds), 1),
                f"{figure(few.peak_mib, 0)} to {figure(many.peak_mib, 0)}",
                figure(ratio(many.peak_mib or 0, few.peak_mib), 1),
            ]
        )
    explaining = []
    for reason in OBSTACLES:
        result = plan(reason, unmet_problem(Random(seed), reason))
        if result.unmet != UNMET_SHAPES:
            raise BenchError(f"{reason}: {result.unmet} demands are unmet, not {UNMET_SHAPES}")
        explaining.append([f"`{reason}`", duration(result.seconds), figure(result.peak_mib, 0)])
    return "\n\n".join(
        [
            markdown(["from, to", "time", "ratio", "peak MiB", "ratio"], growth),
            f"Planning and explaining {UNMET_SHAPES:,} unmet shapes against {UNMET_TYPES:,} types:",
            markdown(["every shape's reason", "time", "peak MiB"], explaining),
        ]
    )
