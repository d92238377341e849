"""A live cluster's state as the SchedulingRequest that its autoscaler would make."""

from __future__ import annotations

import socket
from typing import Any

from ray._common.network_utils import parse_address
from ray._private.authentication.authentication_token_setup import ensure_token_if_auth_enabled
from ray._raylet import GcsClient
from ray.autoscaler._private.kuberay.node_provider import KubernetesHttpApiClient
from ray.autoscaler._private.util import is_placement_group_resource
from ray.autoscaler.v2.instance_manager.config import NodeTypeConfig
from ray.autoscaler.v2.scheduler import SchedulingRequest
from ray.autoscaler.v2.schema import AutoscalerInstance
from ray.autoscaler.v2.utils import is_head_node
from ray.core.generated.autoscaler_pb2 import GetClusterStatusReply, NodeStatus
from ray.core.generated.instance_manager_pb2 import Instance, NodeKind
from ray.exceptions import AuthenticationError

from .. import Error, InvalidError
from ._slices import Slices

TIMEOUT_S = 10
NO_LIMIT = 2**31 - 1  # as KubeRay writes it


def require_head(address: str) -> None:
    host_and_port = parse_address(address)
    if host_and_port is None or not host_and_port[1].isdigit():
        raise InvalidError(f"{address} is not an address. Give the head's HOST:PORT.")
    try:
        # Ray's client would retry for minutes.
        socket.create_connection((host_and_port[0], int(host_and_port[1])), TIMEOUT_S).close()
    except OSError as error:
        raise Error(f"no Ray head answers at {address} ({error}). Check --address.") from None


def require_token() -> None:
    """Where Ray needs one and has none, its client would abort the process."""
    try:
        ensure_token_if_auth_enabled(create_token_if_missing=False)
    except AuthenticationError as error:
        raise Error(str(error)) from None


def fetch_status(address: str) -> Any:
    require_head(address)
    require_token()
    return GetClusterStatusReply.FromString(GcsClient(address).get_cluster_status(TIMEOUT_S))


def fetch_slices(name: str, namespace: str) -> Slices:
    """Not through Ray's provider, which may resize pods or suspend the cluster as it reads."""
    client, slices = KubernetesHttpApiClient(namespace), Slices()
    slices.observe(client.get(f"rayclusters/{name}"))
    slices.observe(client.get(f"pods?labelSelector=ray.io/cluster%3D{name}"))
    return slices


def request_from(status: Any, config: Any) -> Any:
    """`config` is an AutoscalingConfig. Without one, the types are those of the running nodes."""
    state = status.cluster_resource_state
    alive = [node for node in state.node_states if node.status != NodeStatus.DEAD]
    request = SchedulingRequest(
        disable_launch_config_check=True,
        resource_requests=state.pending_resource_requests,
        gang_resource_requests=state.pending_gang_resource_requests,
        cluster_resource_constraints=state.cluster_resource_constraints,
        current_instances=[*map(_running, alive), *_starting(status.autoscaling_state)],
    )
    if config is None:
        request.node_type_configs = _types_of(alive)
    else:
        request.node_type_configs = config.get_node_type_configs()
        request.max_num_nodes = config.get_max_num_nodes()
        request.idle_timeout_s = config.get_idle_timeout_s()
    return request


def request_at_start(config: Any) -> Any:
    """The types of an AutoscalingConfig, with only the head, and no work."""
    head = Instance(
        instance_type=config.get_head_node_type(),
        status=Instance.ALLOCATED,
        node_kind=NodeKind.HEAD,
    )
    return SchedulingRequest(
        disable_launch_config_check=True,
        node_type_configs=config.get_node_type_configs(),
        current_instances=[AutoscalerInstance(im_instance=head)],
    )


def _type_name(node: Any) -> str:
    return str(node.ray_node_type_name or f"node-{node.node_id.hex()[:8]}")


def _running(node: Any) -> Any:
    managed = Instance(
        instance_id=node.node_id.hex(),
        instance_type=_type_name(node),
        status=Instance.RAY_RUNNING,
        node_kind=NodeKind.HEAD if is_head_node(node) else NodeKind.WORKER,
    )
    return AutoscalerInstance(node.instance_id or None, ray_node=node, im_instance=managed)


def _starting(state: Any) -> list[Any]:
    """What the autoscaler last reported as on its way."""
    starting = [
        Instance(
            instance_id=each.instance_id,
            instance_type=each.ray_node_type_name,
            status=Instance.ALLOCATED,
        )
        for each in state.pending_instances
    ] + [
        Instance(
            instance_id="requested",
            instance_type=each.ray_node_type_name,
            status=Instance.REQUESTED,
        )
        for each in state.pending_instance_requests
        for _ in range(each.count)
    ]
    return [AutoscalerInstance(im_instance=managed) for managed in starting]


def _types_of(nodes: list[Any]) -> dict[str, Any]:
    """Each type has the resources of its first node, and the labels that all its nodes share."""
    types: dict[str, Any] = {}
    for node in nodes:
        name = _type_name(node)
        labels = {key: value for key, value in node.labels.items() if key != "ray.io/node-id"}
        if name in types:
            types[name].labels = dict(sorted(types[name].labels.items() & labels.items()))
            continue
        resources = {
            key: amount
            for key, amount in node.total_resources.items()
            if not key.startswith("node:") and not is_placement_group_resource(key)
        }
        most = 1 if is_head_node(node) else NO_LIMIT
        types[name] = NodeTypeConfig(name, 0, most, resources=resources, labels=labels)
    return types
