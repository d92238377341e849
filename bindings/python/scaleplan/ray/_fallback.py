"""Ray's answer to a round that could not be planned, cut to the limits that Ray does not know."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace
from typing import Any

from ray.core.generated.instance_manager_pb2 import TerminationRequest

from .. import plan
from ._reply import reply_for
from ._resize import size_limits
from ._round import Context, Round


def cut(theirs: Any, request: Any, context: Context) -> tuple[Round, Any]:
    """Plans the cluster without its work, which is what usually cannot be read. Ray's launches are
    all that is on offer, and its removals all that may go, so every rule of a plan still holds."""
    bare = replace(
        request, resource_requests=[], gang_resource_requests=[], cluster_resource_constraints=[]
    )
    round = Round(bare, context)
    problem = round.problem().to_dict()
    nodes = problem.get("nodes", [])
    leaving = {each.instance_id for each in theirs.to_terminate}
    for node in nodes:
        if round.cluster.instances[node["id"]].im_instance.instance_id not in leaving:
            node["protected"] = True

    pods: Counter[str] = Counter()
    for launch in theirs.to_launch:
        pods[launch.instance_type] += launch.count
    for node_type in problem["node_types"]:
        replicas = -(-pods[node_type["name"]] // node_type.get("hosts", 1))
        node_type["available"] = min(replicas, node_type.get("available", replicas))
        if replicas:  # a minimum this high asks for all that is on offer
            enough = len(nodes) + replicas
            node_type["min"] = min(enough, node_type.get("max", enough))

    allowed = reply_for(round, plan(problem))
    reply = replace(theirs, to_launch=allowed.to_launch, to_terminate=allowed.to_terminate)
    if size_limits(problem):
        _keep_resizes(reply, round.resizes.requests())
    return round, reply


def last_resort(theirs: Any, context: Context) -> Any:
    """For a cluster that cannot be read either. With settings, any action might break one."""
    if context.settings:
        return _keep_resizes(replace(theirs, to_launch=[], to_terminate=[]), [])
    idle = [
        each
        for each in theirs.to_terminate
        if each.cause == TerminationRequest.Cause.IDLE
        and context.slices.hosts_of(each.instance_type) == 1
    ]
    return replace(theirs, to_terminate=idle)


def _keep_resizes(reply: Any, resizes: list[Any]) -> Any:
    if hasattr(reply, "to_ippr"):
        reply.to_ippr = resizes
    return reply
