"""Runs the scheduler of Ray's v2 autoscaler on a problem in plain JSON, and prints its answer.

It starts no cluster and opens no socket. Only schedule() is timed.
"""

from __future__ import annotations

import json
import sys
import time
from collections import Counter
from pathlib import Path
from typing import Any

from ray.autoscaler.v2.instance_manager.config import NodeTypeConfig
from ray.autoscaler.v2.scheduler import ResourceDemandScheduler, SchedulingRequest
from ray.autoscaler.v2.schema import AutoscalerInstance
from ray.core.generated import autoscaler_pb2
from ray.core.generated.common_pb2 import LabelSelectorOperator
from ray.core.generated.instance_manager_pb2 import Instance, NodeKind

from generate import Record

ACCELERATOR = "ray.io/accelerator-type"


def labels(kind: Record) -> dict[str, str]:
    return {ACCELERATOR: kind["accelerator_type"]} if "accelerator_type" in kind else {}


def resource_request(demand: Record, name: str) -> Any:
    request = autoscaler_pb2.ResourceRequest(resources_bundle=demand.get("resources", {}))
    if wanted := demand.get("accelerator_type"):
        request.label_selectors.add().label_constraints.add(
            label_key=ACCELERATOR,
            operator=LabelSelectorOperator.LABEL_OPERATOR_IN,
            label_values=[wanted] if isinstance(wanted, str) else wanted,
        )
    if "max_per_node" in demand:  # as Ray Serve asks for max_replicas_per_node
        share = 1 / demand["max_per_node"] - 1e-9
        request.resources_bundle["node:__internal_implicit_resource_" + name] = share
    return request


def gang_request(gang: Record, name: str) -> Any:
    strategy = gang.get("strategy", "PACK")
    requests = []
    for index, bundle in enumerate(gang["bundles"]):
        request = resource_request(bundle, f"{name}.{index}")
        if strategy.startswith("STRICT"):
            constraint = request.placement_constraints.add()
            rule = constraint.affinity if strategy == "STRICT_PACK" else constraint.anti_affinity
            rule.label_name, rule.label_value = "_PG_" + name, ""
        requests += [request] * bundle.get("count", 1)
    return autoscaler_pb2.GangResourceRequest(requests=requests)


def room_taken(used: float | list[float]) -> float:
    """Ray's autoscaler is told only the total over a node's devices."""
    return round(sum(used), 4) if isinstance(used, list) else used


def instance(node: Record, kind: Record) -> Any:
    if node.get("state") == "pending":
        return AutoscalerInstance(
            cloud_instance_id=node["id"],
            im_instance=Instance(
                instance_id=node["id"],
                instance_type=node["type"],
                status=Instance.ALLOCATED,
                node_kind=NodeKind.WORKER,
            ),
        )
    used = {name: room_taken(amount) for name, amount in node.get("used", {}).items()}
    return AutoscalerInstance(
        cloud_instance_id=node["id"],
        im_instance=Instance(
            instance_id=node["id"],
            instance_type=node["type"],
            status=Instance.RAY_RUNNING,
            node_id=node["id"],
            node_kind=NodeKind.WORKER,
        ),
        ray_node=autoscaler_pb2.NodeState(
            node_id=node["id"].encode(),
            labels=labels(kind),
            total_resources=kind["resources"],
            available_resources={
                name: max(0, amount - used.get(name, 0))
                for name, amount in kind["resources"].items()
            },
            idle_duration_ms=int(node.get("idle_s", 0) * 1000),
        ),
    )


def scheduling_request(problem: Record, types: dict[str, Record]) -> Any:
    return SchedulingRequest(
        disable_launch_config_check=True,
        idle_timeout_s=problem.get("policy", {}).get("idle_timeout_s"),
        current_instances=[instance(n, types[n["type"]]) for n in problem.get("nodes", [])],
        node_type_configs={
            name: NodeTypeConfig(
                name=name,
                min_worker_nodes=0,
                max_worker_nodes=kind.get("max", 10**6),
                labels=labels(kind),
                resources=kind["resources"],
            )
            for name, kind in types.items()
        },
        resource_requests=[
            autoscaler_pb2.ResourceRequestByCount(
                request=resource_request(demand, f"d{index}"), count=demand.get("count", 1)
            )
            for index, demand in enumerate(problem.get("demands", []))
        ],
        gang_resource_requests=[
            gang_request(gang, f"g{index}") for index, gang in enumerate(problem.get("gangs", []))
        ],
    )


def main() -> None:
    problem = json.loads(Path(sys.argv[1]).read_text())
    types = {kind["name"]: kind for kind in problem["node_types"]}
    request = scheduling_request(problem, types)
    for name, kind in types.items():
        # Ray 2.54.0 has no such field, and ignores it.
        request.node_type_configs[name].priority = kind.get("priority", 0)
    start = time.process_time()
    reply = ResourceDemandScheduler().schedule(request)
    seconds = time.process_time() - start
    launch: Counter[str] = Counter()
    for one in reply.to_launch:
        launch[one.instance_type] += one.count
    cost = sum(types[name]["price"] * count for name, count in launch.items())
    unmet = len(reply.infeasible_resource_requests) + len(reply.infeasible_gang_resource_requests)
    print(json.dumps({"cost": cost, "unmet": unmet, "launch": launch}))
    print(json.dumps({"solve_s": seconds}), file=sys.stderr)


if __name__ == "__main__":
    main()
