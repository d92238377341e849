"""Replays Alibaba's 2023 GPU trace in the simulator, and prints the bills and the waits.

    alibaba.py TYPES TRACE              scaleplan, on the whole trace
    alibaba.py TYPES TRACE --ray-s 600  beside Ray's scheduler, for as far as that gets in 600 s

TYPES is a problem, and TRACE the trace's pod list. The scaleplan package must be importable, and
for --ray-s so must Ray.
"""

from __future__ import annotations

import argparse
import json
import math
import time
from pathlib import Path
from typing import Any, NamedTuple

from generate import Record
from scaleplan.sim import Planner, Simulation
from traces import ACCELERATORS

SETTINGS: Record = {"boot_s": 120, "interval_s": 10, "restart_s": 60}


class Run(NamedTuple):
    """With `idle_price`, each type's idle timeout is the time in which a node costs that much."""

    planner: str
    placer: str
    idle_price: float | None = None


RAY_RUNS = [Run("Ray", "spread"), Run("Ray", "spread", 1)]
RUNS = [Run("scaleplan", "spread"), Run("scaleplan", "spread", 1)]


def ray_planner(problem: Record) -> Record:
    from ray.autoscaler.v2.scheduler import ResourceDemandScheduler

    from ray_peer import scheduling_request

    types = {kind["name"]: kind for kind in problem["node_types"]}
    request = scheduling_request(problem, types)
    for name, config in request.node_type_configs.items():
        config.idle_timeout_s = types[name].get("idle_timeout_s")
    reply = ResourceDemandScheduler().schedule(request)
    return {
        "launch": [{"type": one.instance_type, "count": one.count} for one in reply.to_launch],
        "terminate": [{"node": one.instance_id, "reason": "idle"} for one in reply.to_terminate],
    }


def start(arguments: argparse.Namespace, run: Run, planner: Planner | None = None) -> Simulation:
    types = json.loads(arguments.types.read_text())["node_types"]
    if run.idle_price:
        for kind in types:
            kind["idle_timeout_s"] = round(3600 * run.idle_price / kind["price"])
    problem = {"node_types": types, "policy": {"idle_timeout_s": 60}}
    simulation = Simulation(
        problem, planner, placer=run.placer, rename_accelerators=ACCELERATORS, **SETTINGS
    )
    simulation.read_trace(arguments.trace)
    return simulation


def print_row(*cells: Any) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_run(run: Run, simulation: Simulation, began_s: float) -> None:
    seconds = time.process_time() - began_s
    summary = simulation.summary()
    idle = f"${run.idle_price}" if run.idle_price else "60 s"
    waits = (f"{summary['wait_s'][figure]:.1f}" for figure in ("mean", "p99"))
    counts = (f"{summary[figure]:,}" for figure in ("finished", "launches", "moves"))
    bill = f"{summary['cost']:,.0f}"
    print_row(run.planner, run.placer, idle, bill, *waits, *counts, f"{seconds:.1f}")


def run_ray(arguments: argparse.Namespace, run: Run, until_s: float) -> float:
    """Returns the simulated time that it reached, or `until_s` if it got that far."""
    began_s = time.process_time()
    simulation = start(arguments, run, ray_planner)
    while simulation.next_s < until_s and time.process_time() - began_s < arguments.ray_s:
        simulation.advance(simulation.next_s)
    if simulation.next_s < until_s:
        until_s = simulation.now_s
        run = run._replace(planner=f"Ray, to {until_s:,.0f} s")
    print_run(run, simulation, began_s)
    return until_s


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("types", type=Path)
    parser.add_argument("trace", type=Path)
    parser.add_argument("--ray-s", type=float, help="the CPU time that Ray's scheduler may take")
    parser.add_argument("--until-s", type=float, default=math.inf, help="of simulated time")
    arguments = parser.parse_args()
    headings = ["planner", "placer", "idle timeout", "bill ($)", "mean wait (s)", "p99 wait (s)"]
    headings += ["finished", "launches", "moves", "CPU (s)"]
    print_row(*headings)
    print_row(*["---"] * len(headings))
    until_s = arguments.until_s
    for run in RAY_RUNS if arguments.ray_s else []:
        until_s = run_ray(arguments, run, until_s)
    for run in RUNS:
        began_s = time.process_time()
        simulation = start(arguments, run)
        simulation.advance(until_s)
        print_run(run, simulation, began_s)


if __name__ == "__main__":
    main()
