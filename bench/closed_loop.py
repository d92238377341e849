"""What a burst costs once a scheduler that ignores the plan's packing has placed it.

Launched nodes come up, the waiting pods are placed in a random order, and what is left is planned
again. Nodes that stay empty are not counted. Whole GPUs only, and no gangs.
"""

from __future__ import annotations

import argparse
import json
import subprocess
import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from random import Random
from statistics import fmean, geometric_mean

from generate import Record

PLACERS = ("spread", "first-fit")
SCHEDULERS = ("follows", "blind")


@dataclass
class Node:
    kind: Record
    free: dict[str, float]

    def holds(self, demand: Record) -> bool:
        wanted = demand.get("accelerator_type")
        return (not wanted or self.kind.get("accelerator_type") in wanted) and all(
            self.free.get(name, 0) >= amount for name, amount in demand["resources"].items()
        )

    def used(self) -> dict[str, float]:
        offered = self.kind["resources"]
        return {name: round(offered[name] - left, 4) for name, left in self.free.items()}

    def fullness(self) -> float:
        offered: dict[str, float] = self.kind["resources"]
        return max(1 - left / offered[name] for name, left in self.free.items())


def place(demand: Record, nodes: list[Node], placer: str) -> bool:
    room = [node for node in nodes if node.holds(demand)]
    if "GPU" not in demand["resources"]:
        room = [node for node in room if "GPU" not in node.free] or room
    if room:
        node = min(room, key=Node.fullness) if placer == "spread" else room[0]
        for name, amount in demand["resources"].items():
            node.free[name] = round(node.free[name] - amount, 4)
    return bool(room)


def plan(cli: Path, problem: Record, scheduler: str) -> Record:
    command = [str(cli), "plan", "-", "--scheduler", scheduler, "-o", "json"]
    done = subprocess.run(
        command, input=json.dumps(problem), stdout=subprocess.PIPE, text=True, check=True
    )
    return dict(json.loads(done.stdout))


def close_loop(
    cli: Path, problem: Record, placer: str, scheduler: str, seed: int
) -> tuple[float, int]:
    """Returns the final price per hour, and the rounds of launches."""
    rng, types = Random(seed), {kind["name"]: kind for kind in problem["node_types"]}
    waiting = [demand for demand in problem["demands"] for _ in range(demand["count"])]
    rng.shuffle(waiting)
    nodes: list[Node] = []
    rounds = 0
    while waiting:
        rounds += 1
        counts = Counter(demand["id"] for demand in waiting)
        now = problem | {
            "demands": [
                d | {"count": counts[d["id"]]} for d in problem["demands"] if counts[d["id"]]
            ],
            "nodes": [
                {"id": f"n{index}", "type": node.kind["name"], "used": node.used()}
                for index, node in enumerate(nodes)
            ],
        }
        launched = [
            Node(types[launch["type"]], dict(types[launch["type"]]["resources"]))
            for launch in sorted(plan(cli, now, scheduler)["launch"], key=lambda one: one["type"])
            for _ in range(launch["count"])
        ]
        rng.shuffle(launched)
        nodes += launched
        left = [demand for demand in waiting if not place(demand, nodes, placer)]
        if len(left) == len(waiting):
            sys.exit("a round placed nothing")
        waiting = left
    return sum(node.kind["price"] for node in nodes if node.fullness() > 0), rounds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("problems", type=Path, nargs="+", help="in plain JSON")
    parser.add_argument("--cli", type=Path, default="build/bindings/cli/scaleplan")
    parser.add_argument("--seed", type=int, default=0, help="of the order of the pods")
    parser.add_argument(
        "--at-most", type=float, help="fail above this ratio for blind, or 4 rounds"
    )
    arguments = parser.parse_args()
    ratios: dict[str, list[float]] = {scheduler: [] for scheduler in SCHEDULERS}
    rounds: dict[str, list[int]] = {scheduler: [] for scheduler in SCHEDULERS}
    print("| problem | placer | plan | follows | blind |\n|---|---|---|---|---|")
    for path in arguments.problems:
        problem = json.loads(path.read_text())
        tight = plan(arguments.cli, problem, "follows")["cost"]["launch"]
        for placer in PLACERS:
            row = f"| {path.stem} | {placer} | {tight:.0f} |"
            for scheduler in SCHEDULERS:
                cost, count = close_loop(arguments.cli, problem, placer, scheduler, arguments.seed)
                ratios[scheduler].append(cost / tight)
                rounds[scheduler].append(count)
                row += f" {cost:.0f} in {count} rounds |"
            print(row, flush=True)
    means = (
        f"{geometric_mean(ratios[one]):.3f} in {fmean(rounds[one]):.1f} rounds"
        for one in SCHEDULERS
    )
    print("| mean ratio | | 1 |", " | ".join(means), "|")
    if arguments.at_most and (
        geometric_mean(ratios["blind"]) > arguments.at_most or fmean(rounds["blind"]) > 4
    ):
        sys.exit(f"blind is to end within {arguments.at_most} of the plan, in 4 rounds")


if __name__ == "__main__":
    main()
