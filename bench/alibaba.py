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
from typing import Any

from generate import Record
from scaleplan.sim import Planner, Simulation

# The trace's accelerators, as the nearest that EC2 rents.
ACCELERATORS = "P100=L4,G2=A10G,A10=A10G,V100M16=L40S,V100M32=L40S,G3=A100"
SETTINGS: Record = {"boot_s": 120, "interval_s": 10, "restart_s": 60}
IDLE = {"idle_timeout_s": 60}
CONSOLIDATE: Record = {"consolidate": {"max_nodes": 1, "min_saving": 0.5}}
RUNS: list[tuple[str, str, Record]] = [
    ("scaleplan", "spread", {}),
    ("blind", "spread", {"scheduler": "blind"}),
    ("scaleplan", "plan", {}),
    ("consolidate", "plan", CONSOLIDATE),
    ("consolidate, idle 4 h", "plan", CONSOLIDATE | {"idle_timeout_s": 4 * 3600}),
    ("consolidate, idle 24 h", "plan", CONSOLIDATE | {"idle_timeout_s": 24 * 3600}),
    ("consolidate, idle 24 h", "spread", CONSOLIDATE | {"idle_timeout_s": 24 * 3600}),
]


def ray_planner(problem: Record) -> Record:
    from ray.autoscaler.v2.scheduler import ResourceDemandScheduler

    from ray_peer import scheduling_request

    types = {kind["name"]: kind for kind in problem["node_types"]}
    reply = ResourceDemandScheduler().schedule(scheduling_request(problem, types))
    return {
        "launch": [{"type": one.instance_type, "count": one.count} for one in reply.to_launch],
        "terminate": [{"node": one.instance_id, "reason": "idle"} for one in reply.to_terminate],
    }


def start(
    arguments: argparse.Namespace, placer: str, policy: Record, planner: Planner | None = None
) -> Simulation:
    types = json.loads(arguments.types.read_text())["node_types"]
    problem = {"node_types": types, "policy": IDLE | policy}
    run = Simulation(problem, planner, placer=placer, rename_accelerators=ACCELERATORS, **SETTINGS)
    run.read_trace(arguments.trace)
    return run


def print_row(*cells: Any) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_run(name: str, placer: str, run: Simulation, began_s: float) -> None:
    seconds = time.process_time() - began_s
    summary = run.summary()
    waits = (f"{summary['wait_s'][figure]:.0f}" for figure in ("mean", "p99"))
    counts = (f"{summary[figure]:,}" for figure in ("finished", "launches", "moves"))
    print_row(name, placer, f"{summary['cost']:,.0f}", *waits, *counts, f"{seconds:.1f}")


def run_ray(arguments: argparse.Namespace) -> float:
    """Returns the simulated time that it reached, or infinity if it got to the end."""
    began_s = time.process_time()
    run = start(arguments, "spread", {}, ray_planner)
    while run.next_s < math.inf and time.process_time() - began_s < arguments.ray_s:
        run.advance(run.next_s)
    whole = run.next_s == math.inf
    print_run("Ray" if whole else f"Ray, to {run.now_s:,.0f} s", "spread", run, began_s)
    return math.inf if whole else run.now_s


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("types", type=Path)
    parser.add_argument("trace", type=Path)
    parser.add_argument("--ray-s", type=float, help="the CPU time that Ray's scheduler may take")
    parser.add_argument("--until-s", type=float, default=math.inf, help="of simulated time")
    arguments = parser.parse_args()
    headings = "planner,placer,bill ($),mean wait (s),p99 wait (s),finished,launches,moves,CPU (s)"
    print_row(*headings.split(","))
    print_row(*["---"] * len(headings.split(",")))
    until_s = run_ray(arguments) if arguments.ray_s else arguments.until_s
    for name, placer, policy in RUNS:
        began_s = time.process_time()
        run = start(arguments, placer, policy)
        run.advance(until_s)
        print_run(name, placer, run, began_s)


if __name__ == "__main__":
    main()
