#!/usr/bin/env python3
"""What later rounds of a control loop cost: a second solve's time, and where consolidation ends."""

from __future__ import annotations

import argparse
import json
import statistics
import sys
import tempfile
from pathlib import Path
from random import Random

import generate
from generate import Record
from measure import run
from tables import duration, figure, markdown, replace_section

MOST_ROUNDS = 200


def solve_s(cli: Path, problem: Path, state: Path, now_s: int) -> float:
    done = run(cli, "plan", problem, "--state", state, "--now", now_s, "--stats", "-o", "json")
    return float(json.loads(done.last_error_line)["solve_s"])


def second_rounds(cli: Path, problems: list[Path], scratch: Path) -> str:
    state, firsts, seconds = scratch / "state.json", [], []
    for problem in problems:
        pairs = []
        for _ in range(5):
            state.unlink(missing_ok=True)
            pairs.append([solve_s(cli, problem, state, now_s) for now_s in (1000, 1010)])
        firsts.append(statistics.median(first for first, _ in pairs))
        seconds.append(statistics.median(second for _, second in pairs))
    ratios = [second / first for first, second in zip(firsts, seconds)]
    mean = statistics.geometric_mean
    row = [str(len(problems)), duration(mean(firsts)), duration(mean(seconds))]
    return markdown(
        ["problems", "first round", "second round", "ratio", "worst ratio"],
        [[*row, figure(mean(ratios), 2), figure(max(ratios), 2)]],
        text_columns=0,
    )


def thin_cluster(rng: Random, size: int) -> Record:
    """Nodes of any type, each with what fits of a few pods drawn at random."""
    types = generate.catalogue(rng, 30)
    shapes = [{"id": f"w{i}", "movable": True, **generate.shape(rng, False)} for i in range(size)]
    nodes: list[Record] = []
    while len(nodes) < size:
        kind = rng.choice(types)
        free, workloads = dict(kind["resources"]), []
        for shape in rng.sample(shapes, 6):
            needs, accelerators = shape["resources"], shape.get("accelerator_type")
            suits = not accelerators or kind.get("accelerator_type") in accelerators
            if suits and all(free.get(name, 0) >= amount for name, amount in needs.items()):
                free |= {name: round(free[name] - amount, 4) for name, amount in needs.items()}
                workloads.append(shape)
        if workloads:
            nodes.append({"id": f"n{len(nodes)}", "type": kind["name"], "workloads": workloads})
    policy = {"consolidate": {"max_nodes": size // 10}}
    return {"policy": policy, "node_types": types, "nodes": nodes}


def carry_out(problem: Record, plan: Record, prefix: str) -> int:
    """Moves the work, and returns how many copies that was."""
    nodes = {node["id"]: node for node in problem["nodes"]}
    shapes = {work["id"]: work for node in problem["nodes"] for work in node["workloads"]}
    moved = 0
    for index, placement in enumerate(plan["placements"]):
        arrivals = [shapes[move["id"]] | {"count": move["count"]} for move in placement["moved"]]
        moved += placement.get("count", 1) * sum(work["count"] for work in arrivals)
        if "node" in placement:
            node = nodes[placement["node"]]
            node["workloads"] = node["workloads"] + arrivals
            continue
        for number in range(placement["count"]):
            name = f"{prefix}-{index}-{number}"
            nodes[name] = {"id": name, "type": placement["type"], "workloads": arrivals}
    gone = {entry["node"] for entry in plan["drain"]}
    problem["nodes"] = [node for name, node in nodes.items() if name not in gone]
    return moved


def descent(cli: Path, problem: Record, scratch: Path) -> tuple[float, list[str]]:
    def plan(*options: str) -> Record:
        path = scratch / "problem.json"
        path.write_text(json.dumps(problem))
        return run(cli, "plan", path, "-o", "json", *options).output

    size, copies = len(problem["nodes"]), sum(len(node["workloads"]) for node in problem["nodes"])
    repacked, moves = plan("--from-empty")["cost"], 0
    for rounds in range(MOST_ROUNDS):
        answer = plan()
        if not answer["drain"]:
            start, end = (cost["before"] / repacked["after"] for cost in (repacked, answer["cost"]))
            cells = [figure(start, 3), figure(end, 3), str(rounds), figure(moves / copies, 2)]
            return end, [figure(size, 0), *cells]
        moves += carry_out(problem, answer, f"round-{rounds}")
    sys.exit(f"consolidation has not ended after {MOST_ROUNDS} rounds")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("problems", type=Path, nargs="*", help="to time a second round on")
    parser.add_argument("--cli", type=Path, default="build/bindings/cli/scaleplan")
    parser.add_argument("--seed", type=int, default=1, help="of the clusters to consolidate")
    parser.add_argument("--at-most", type=float, help="fail if consolidation ends above this ratio")
    parser.add_argument("--into", type=Path, metavar="PAGE", help="also put the tables there")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        cli, scratch = arguments.cli, Path(folder)
        tables = [second_rounds(cli, arguments.problems, scratch)] if arguments.problems else []
        rng = Random(arguments.seed)
        runs = [descent(cli, thin_cluster(rng, size), scratch) for size in (100, 300, 1000)]
    header = ["nodes", "start ÷ from empty", "end ÷ from empty", "rounds", "moves per copy"]
    text = "\n\n".join([*tables, markdown(header, [row for _, row in runs], text_columns=0)])
    print(text)
    if arguments.into:
        replace_section(arguments.into, "rounds", text)
    if arguments.at_most and max(end for end, _ in runs) > arguments.at_most:
        sys.exit(f"consolidation is to end within {arguments.at_most} of the plan from empty")


if __name__ == "__main__":
    main()
