"""Short ways to write the parts of a SchedulingRequest, and a reconciler to carry replies out."""

import inspect
import itertools
import time
from collections import Counter
from dataclasses import replace
from types import SimpleNamespace
from unittest.mock import Mock

import pytest
from ray.autoscaler.v2.event_logger import AutoscalerEventLogger
from ray.autoscaler.v2.instance_manager.config import NodeTypeConfig
from ray.autoscaler.v2.instance_manager.instance_manager import InstanceManager
from ray.autoscaler.v2.instance_manager.instance_storage import InstanceStorage
from ray.autoscaler.v2.instance_manager.reconciler import Reconciler
from ray.autoscaler.v2.instance_manager.storage import InMemoryStorage
from ray.autoscaler.v2.scheduler import SchedulingRequest
from ray.autoscaler.v2.schema import AutoscalerInstance
from ray.core.generated import autoscaler_pb2 as pb
from ray.core.generated.common_pb2 import LabelSelectorOperator as Operator
from ray.core.generated.instance_manager_pb2 import Instance, NodeKind

IMPLICIT = "node:__internal_implicit_resource_"
_numbers = itertools.count(1)


def kind(name, resources, min=0, max=100, **fields):
    return NodeTypeConfig(name, min, max, resources=resources, **fields)


def instance(of, status=Instance.RAY_RUNNING, used=None, idle_s=0, head=False, hash="", **live):
    """`live` overrides fields of the Ray node, which exists once the instance runs Ray."""
    number = next(_numbers)
    managed = Instance(
        instance_id=f"i{number}",
        instance_type=of.name,
        status=status,
        node_kind=NodeKind.HEAD if head else NodeKind.WORKER,
        launch_config_hash=hash,
    )
    managed.status_history.add(instance_status=status, timestamp_ns=time.time_ns())
    if status not in (Instance.QUEUED, Instance.REQUESTED, Instance.ALLOCATION_FAILED):
        managed.cloud_instance_id = f"pod-{number}"
    if status not in (Instance.RAY_RUNNING, Instance.RAY_STOP_REQUESTED, Instance.RAY_STOPPING):
        return AutoscalerInstance(managed.cloud_instance_id, im_instance=managed)
    total = live.pop("total_resources", of.resources)
    free = {name: amount - (used or {}).get(name, 0) for name, amount in total.items()}
    node = pb.NodeState(
        node_id=number.to_bytes(28, "big"),
        total_resources=total,
        available_resources={name: amount for name, amount in free.items() if amount > 0},
        idle_duration_ms=int(idle_s * 1000),
        status=pb.NodeStatus.IDLE if idle_s else pb.NodeStatus.RUNNING,
        **{"labels": of.labels, **live},
    )
    managed.node_id = node.node_id.hex()
    return AutoscalerInstance(managed.cloud_instance_id, ray_node=node, im_instance=managed)


def bundle(resources, *selectors):
    """A selector is written as in Ray: {"zone": "a"}, {"zone": "!a"} or {"zone": "a|b"}."""
    request = pb.ResourceRequest(resources_bundle=resources)
    for selector in selectors:
        constraints = request.label_selectors.add().label_constraints
        for key, values in selector.items() if isinstance(selector, dict) else selector:
            barred = values.startswith("!")
            constraints.add(
                label_key=key,
                operator=Operator.LABEL_OPERATOR_NOT_IN if barred else Operator.LABEL_OPERATOR_IN,
                label_values=values.lstrip("!").split("|"),
            )
    return request


def tasks(count, resources, *selectors):
    return pb.ResourceRequestByCount(request=bundle(resources, *selectors), count=count)


def group(strategy, bundles, *fallbacks, id="1"):
    gang = pb.GangResourceRequest(details=f"{id}:{strategy}|PENDING")
    for alternative in (bundles, *fallbacks):
        requests = gang.bundle_selectors.add().resource_requests
        requests.extend(
            each if hasattr(each, "DESCRIPTOR") else bundle(each) for each in alternative
        )
        for request in requests if strategy.startswith("STRICT") else ():
            constraint = request.placement_constraints.add()
            rule = constraint.affinity if strategy == "STRICT_PACK" else constraint.anti_affinity
            rule.label_name = f"_PG_{id}"
    gang.requests.extend(gang.bundle_selectors[0].resource_requests)
    return gang


def request(kinds, instances=(), asks=(), groups=(), floor=(), **fields):
    return SchedulingRequest(
        node_type_configs={each.name: each for each in kinds},
        current_instances=list(instances),
        resource_requests=list(asks),
        gang_resource_requests=list(groups),
        cluster_resource_constraints=(
            [pb.ClusterResourceConstraint(resource_requests=floor)] if floor else []
        ),
        **{"disable_launch_config_check": True, **fields},
    )


def unreadable(asked):
    """With work that Ray's scheduler takes, and ours cannot."""
    odd = tasks(1, {"nowhere": 1})
    odd.request.placement_constraints.add().anti_affinity.label_name = "odd"
    return replace(asked, resource_requests=[*asked.resource_requests, odd])


def launched(reply):
    return {each.instance_type: each.count for each in reply.to_launch}


def removed(reply):
    return Counter(each.instance_type for each in reply.to_terminate)


def event_log():
    """Ray's event logger, writing to its `lines`."""
    lines = []
    sink = SimpleNamespace(info=lines.append, warning=lines.append, debug=lambda line: None)
    logger = AutoscalerEventLogger(sink)
    logger.lines = lines
    return logger


def call_with_those_it_takes(function, **keywords):
    """Ray's private functions gain parameters between releases."""
    taken = inspect.signature(function).parameters
    return function(**{name: value for name, value in keywords.items() if name in taken})


def needs_field(record, name):
    return pytest.mark.skipif(name not in record.__dataclass_fields__, reason=f"Ray has no {name}")


def reconcile(asked, reply):
    """The next request, once Ray's own reconciler and instance manager have taken the reply."""
    storage = InstanceStorage("test", InMemoryStorage())
    # The reconciler acts only while a head runs.
    spare_head = instance(kind("spare head", {}), head=True).im_instance
    storage.batch_upsert_instances([spare_head, *(i.im_instance for i in asked.current_instances)])
    unused = Mock()  # it only fills a request that the reply has already answered
    call_with_those_it_takes(
        Reconciler._scale_cluster,
        autoscaling_state=pb.AutoscalingState(),
        instance_manager=InstanceManager(storage, []),
        cloud_resource_monitor=unused,
        ray_state=pb.ClusterResourceState(),
        scheduler=SimpleNamespace(schedule=lambda _: reply),
        autoscaling_config=unused,
        cloud_provider=unused,
    )
    live = {each.im_instance.instance_id: each.ray_node for each in asked.current_instances}
    after = [
        AutoscalerInstance(each.cloud_instance_id, ray_node=live.get(id), im_instance=each)
        for id, each in storage.get_instances()[0].items()
        if id != spare_head.instance_id
    ]
    return replace(asked, current_instances=after)
