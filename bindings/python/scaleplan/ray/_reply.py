"""A plan as the SchedulingReply that Ray's reconciler carries out."""

from __future__ import annotations

import time
import uuid
from collections import Counter
from collections.abc import Iterable
from typing import Any

from ray.autoscaler.v2.scheduler import SchedulingReply
from ray.core.generated.instance_manager_pb2 import LaunchRequest, TerminationRequest

from .. import Plan, Termination, Unmet
from ._round import Round
from ._slices import pods_to_launch


def reply_for(round: Round, plan: Plan) -> Any:
    reply = infeasible(round, plan.unmet)
    replicas = {launch.type: launch.count for launch in plan.launch}
    pods = pods_to_launch(replicas, round.cluster.slices, round.cluster.room_to_launch())
    reply.to_launch = [
        LaunchRequest(
            id=str(uuid.uuid4()),
            instance_type=name,
            count=count,
            request_ts_ms=time.time_ns() // 1_000_000,
        )
        for name, count in pods.items()
    ]
    excess = Counter(n["type"] for n in round.cluster.nodes if n.get("state") != "draining")
    excess.subtract({n: c.max_worker_nodes for n, c in round.cluster.configs.items()})
    reply.to_terminate = [_termination(round, each, excess) for each in plan.terminate]
    if resizes := round.resizes.requests():
        reply.to_ippr = resizes
    return reply


def infeasible(round: Round, unmet: Iterable[Unmet]) -> Any:
    """A reply that holds only the infeasible lists. Ray may cancel the tasks that these name, so
    deferred work is not among them."""
    reply = SchedulingReply()
    for entry in unmet:
        ask = round.work.asks.get(entry.id)
        if ask is None or entry.reason == "deferred":
            continue
        if ask.section == "demands":
            reply.infeasible_resource_requests += [ask.source] * entry.count
        elif ask.section == "gangs":
            reply.infeasible_gang_resource_requests.append(ask.source)
        elif not any(each is ask.source for each in reply.infeasible_cluster_resource_constraints):
            reply.infeasible_cluster_resource_constraints.append(ask.source)
    return reply


def _termination(round: Round, termination: Termination, excess: Counter[str]) -> Any:
    """`excess` counts down the nodes by which each type is over its own limit."""
    instance = round.cluster.instances[termination.node]
    managed = instance.im_instance
    config = round.cluster.configs.get(managed.instance_type)
    request = TerminationRequest(
        id=str(uuid.uuid4()),
        instance_id=managed.instance_id,
        instance_status=managed.status,
        instance_type=managed.instance_type,
        ray_node_id=managed.node_id,
    )
    if termination.reason == "idle":
        request.cause = TerminationRequest.Cause.IDLE
        request.idle_duration_ms = instance.ray_node.idle_duration_ms
        request.details = f"idle for {request.idle_duration_ms / 1000:g} s"
    elif termination.reason == "outdated":
        request.cause = TerminationRequest.Cause.OUTDATED
        request.details = "its type has changed, and it holds no work"
    elif config is not None and excess[managed.instance_type] > 0:
        excess[managed.instance_type] -= 1
        request.cause = TerminationRequest.Cause.MAX_NUM_NODE_PER_TYPE
        request.max_num_nodes_per_type = config.max_worker_nodes
        request.details = "its type is over its limit, and it holds no work"
    else:
        request.cause = TerminationRequest.Cause.MAX_NUM_NODES
        request.max_num_nodes = round.request.max_num_nodes or 0
        request.details = "the cluster is over a limit, and it holds no work"
    return request


def resources_after(round: Round, reply: Any) -> dict[str, float]:
    """The cluster's totals once the reply is carried out."""
    cluster, gone = round.cluster, {each.instance_id for each in reply.to_terminate}
    nodes = [
        node
        for node in cluster.nodes
        if cluster.instances[node["id"]].im_instance.instance_id not in gone
        and node.get("state") != "draining"
    ]
    nodes += [{"type": each.instance_type} for each in reply.to_launch for _ in range(each.count)]
    return dict(cluster.totals(nodes))
