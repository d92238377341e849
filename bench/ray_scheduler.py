"""Times scaleplan.ray.Scheduler against Ray's own scheduler, on the same requests in one run.

    PYTHONPATH=build/bindings/python python bench/ray_scheduler.py PROBLEM.json...

It needs Ray, but starts no cluster and opens no socket. Times are the CPU time of schedule(), all
threads and all conversion included: one call of Ray's, and the median of five of ours.
"""

from __future__ import annotations

import argparse
import statistics
import sys
import time
from pathlib import Path
from typing import Any

from ray.autoscaler.v2.scheduler import ResourceDemandScheduler

import scaleplan
from ray_peer import scheduling_request
from scaleplan.ray import Scheduler


def timed(scheduler: Any, request: Any) -> tuple[float, Any]:
    start = time.process_time()
    reply = scheduler.schedule(request)
    return time.process_time() - start, reply


def outcome(reply: Any, prices: dict[str, float]) -> str:
    cost = sum(prices[each.instance_type] * each.count for each in reply.to_launch)
    unmet = len(reply.infeasible_resource_requests) + len(reply.infeasible_gang_resource_requests)
    return f"{cost:.2f}" + (f" ({unmet} unmet)" if unmet else "")


def compare(path: Path) -> float:
    loaded = scaleplan.load(path)
    problem, prices = loaded.to_dict(), loaded.prices()
    request = scheduling_request(problem, {each["name"]: each for each in problem["node_types"]})
    rays_s, rays = timed(ResourceDemandScheduler(), request)
    runs = [timed(Scheduler(prices=prices), request) for _ in range(5)]
    ours_s = statistics.median(seconds for seconds, _ in runs)
    print(
        f"| {path.stem} | {rays_s * 1000:,.0f} | {ours_s * 1000:,.1f} | {rays_s / ours_s:,.0f} "
        f"| {outcome(rays, prices)} | {outcome(runs[0][1], prices)} |",
        flush=True,
    )
    return rays_s / ours_s


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("problems", nargs="+", type=Path)
    parser.add_argument("--at-least", type=float, default=0, help="fail if any ratio is lower")
    options = parser.parse_args()
    print("| problem | Ray, ms | ours, ms | ratio | Ray's launches, per hour | ours |")
    print("|---|---:|---:|---:|---:|---:|")
    if min(compare(path) for path in options.problems) < options.at_least:
        sys.exit(f"A ratio is below {options.at_least:g}.")


if __name__ == "__main__":
    main()
