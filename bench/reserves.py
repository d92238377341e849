"""What each planner costs once every node gives up room to the system and to DaemonSets."""

from __future__ import annotations

import math
import os
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from random import Random
from statistics import geometric_mean

from closed_loop import Node, place
from compare import LARGE, beyond_peers, copies
from generate import Record, save
from karpenter_objects import accelerators_wanted
from measure import BenchError, Planners, Result
from peers import Peer
from tables import figure, markdown

MIB, GIB = 2**20, 2**30
# GKE's rule for the kubelet's reserve: a share of each successive slice of the node.
RESERVED = {
    "CPU": [(1, 0.06), (1, 0.01), (2, 0.005), (math.inf, 0.0025)],
    "memory": [
        (4 * GIB, 0.25),
        (4 * GIB, 0.2),
        (8 * GIB, 0.1),
        (112 * GIB, 0.06),
        (math.inf, 0.02),
    ],
}
EVICTION_THRESHOLD: dict[str, float] = {"memory": 100 * MIB}
# Networking, kube-proxy, a storage driver, logs and metrics; then a device plugin and its metrics.
DAEMONSETS = {"CPU": 0.4, "memory": 600 * MIB}
GPU_DAEMONSETS = {"CPU": 0.2, "memory": 400 * MIB}
# The loop plans several times in each configuration, so it is kept to smaller problems.
LOOP_COPIES = 1000
OURS = "scaleplan"


def allocatable(kind: Record) -> dict[str, float]:
    left = dict(kind["resources"])
    charges = [EVICTION_THRESHOLD, DAEMONSETS, GPU_DAEMONSETS if left.get("GPU") else {}]
    for name in RESERVED.keys() & left.keys():
        rest, taken = left[name], sum(charge.get(name, 0) for charge in charges)
        for size, share in RESERVED[name]:
            taken += share * min(rest, size)
            rest -= min(rest, size)
        left[name] = max(0, round(left[name] - taken, 3 if name == "CPU" else None))
    return left


def with_reserves(problem: Record) -> Record:
    """Leaves out the demands that no longer fit on any type, which no planner could serve."""
    types = {one["name"]: one | {"resources": allocatable(one)} for one in problem["node_types"]}
    empty = [Node(kind, kind["resources"]) for kind in types.values()]

    def within(node: Record) -> Record:
        room = types[node["type"]]["resources"]
        used = {name: min(amount, room[name]) for name, amount in node.get("used", {}).items()}
        return node | {"used": used} if used else node

    demands = (
        {"count": 1, "resources": {}} | one | {"accelerator_type": accelerators_wanted(one)}
        for one in problem.get("demands", [])
    )
    return problem | {
        "node_types": list(types.values()),
        "nodes": [within(node) for node in problem.get("nodes", [])],
        "demands": [one for one in demands if any(node.holds(one) for node in empty)],
    }


def our_plan(planners: Planners, scheduler: str, problem: Record) -> Result:
    policy = problem.get("policy", {}) | {"scheduler": scheduler}
    with tempfile.TemporaryDirectory() as folder:
        path = save(problem | {"policy": policy}, Path(folder, "problem.json"))
        return Planners(planners.build).plan(path, "balanced")


def can_loop(problem: Record) -> bool:
    """Whether the model of kube-scheduler knows all the rules of the problem."""
    return (
        0 < copies(problem) <= LOOP_COPIES
        and not (problem.get("gangs") or problem["nodes"])
        and not any(
            "max_per_node" in d or d["resources"].get("GPU", 0) % 1 for d in problem["demands"]
        )
    )


def paid(problem: Record, plan: Callable[[Record], Result]) -> Result:
    """Launches, places Pods without regard to the plan, and plans again until none waits."""
    rng, types = Random(0), {kind["name"]: kind for kind in problem["node_types"]}
    waiting = [demand for demand in problem["demands"] for _ in range(demand["count"])]
    rng.shuffle(waiting)
    nodes: list[Node] = []
    rounds = 0
    while waiting:
        counts = Counter(demand["id"] for demand in waiting)
        demands = [d | {"count": counts[d["id"]]} for d in problem["demands"] if counts[d["id"]]]
        running = [
            {"id": f"n{index}", "type": node.kind["name"], "used": node.used()}
            for index, node in enumerate(nodes)
        ]
        launch = Counter(plan(problem | {"demands": demands, "nodes": running}).launch)
        if not launch:
            break
        names = sorted(launch.elements())
        rng.shuffle(names)
        nodes += [Node(types[name], dict(types[name]["resources"])) for name in names]
        left = [demand for demand in waiting if not place(demand, nodes, "spread")]
        if len(left) == len(waiting):
            raise BenchError("A round of launches placed nothing.")
        waiting, rounds = left, rounds + 1
    cost = sum(node.kind["price"] for node in nodes if node.fullness() > 0)
    return Result(cost, len(waiting), 0, None, rounds=rounds)


def planned_row(planners: Planners, peers: Sequence[Peer], problem: Record) -> list[Result]:
    return [our_plan(planners, "follows", problem), *(peer.best(problem) for peer in peers)]


def paid_row(planners: Planners, peers: Sequence[Peer], problem: Record) -> list[Result]:
    def best(peer: Peer) -> Result:
        plans = (partial(peer.solve, configuration=one) for one in peer.configurations(problem))
        return min((paid(problem, plan) for plan in plans), key=lambda one: (one.unmet, one.cost))

    return [paid(problem, partial(our_plan, planners, "blind")), *map(best, peers)]


def cell(result: Result) -> str:
    rounds = f" in {result.rounds}" if result.rounds else ""
    return figure(result.cost, 2) + rounds + (f", {result.unmet} unmet" if result.unmet else "")


def table(names: Sequence[str], rows: dict[str, list[Result]]) -> str:
    lines = [[problem, *map(cell, row)] for problem, row in rows.items()]
    if served := [row for row in rows.values() if all(one.cost and not one.unmet for one in row)]:
        ratios = zip(*([one.cost / row[0].cost for one in row] for row in served))
        means = [figure(geometric_mean(column), 3) for column in ratios]
        lines.append([f"÷ {OURS}, over the {len(served)} with nothing unmet", *means])
    return markdown(["problem", *names], lines)


def report(planners: Planners, paths: Sequence[Path], peers: Sequence[Peer]) -> str:
    print("with reserves", file=sys.stderr)
    given = {path.stem: planners.convert(path) for path in paths}
    problems = {
        name: with_reserves(problem)
        for name, problem in given.items()
        if copies(problem) <= LARGE and not beyond_peers(problem)
    }
    looped = {name: problem for name, problem in problems.items() if can_loop(problem)}
    with ThreadPoolExecutor(os.cpu_count()) as pool:  # nothing here is timed
        plans = pool.map(partial(planned_row, planners, peers), problems.values())
        bills = pool.map(partial(paid_row, planners, peers), looped.values())
    names = [OURS, *(peer.name for peer in peers)]
    before = sum(copies(given[name]) for name in problems)
    left_out = before - sum(map(copies, problems.values()))
    return "\n\n".join(
        [
            f"With DaemonSets and reserves, {left_out:,} of {before:,} copies fit on no type and"
            " are left out. The price of one plan:",
            table(names, dict(zip(problems, plans))),
            "With DaemonSets and reserves, the bill that is paid, and in how many rounds:",
            table(names, dict(zip(looped, bills))),
        ]
    )
