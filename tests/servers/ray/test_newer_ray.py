"""What Ray has gained since 2.54: group priority and in-place resize."""

from dataclasses import replace

import pytest
from ray.autoscaler.v2 import schema
from ray.autoscaler.v2.instance_manager.config import NodeTypeConfig
from ray.autoscaler.v2.scheduler import ResourceDemandScheduler, SchedulingRequest
from ray.core.generated.instance_manager_pb2 import Instance
from scheduling import event_log, instance, kind, launched, needs_field, request, tasks, unreadable

from scaleplan.ray import Scheduler

GIB = 2**30
SMALL = kind("small", {"CPU": 2, "memory": 4 * GIB})
needs_resize = needs_field(SchedulingRequest, "ippr_specs")


@needs_field(NodeTypeConfig, "priority")
def test_a_group_of_higher_priority_is_filled_first_unless_it_has_just_failed():
    kinds = [kind("reserved", {"CPU": 4}, max=2, priority=5), kind("spot", {"CPU": 4}, priority=-3)]
    scheduler = Scheduler(prices={"reserved": 2, "spot": 1})
    asked = request(kinds, asks=[tasks(3, {"CPU": 4})])
    rays = launched(ResourceDemandScheduler().schedule(asked))
    assert launched(scheduler.schedule(asked)) == rays == {"reserved": 2, "spot": 1}
    asked.current_instances = [instance(kinds[0], Instance.ALLOCATION_FAILED)]
    assert launched(scheduler.schedule(asked)) == {"spot": 3}


@needs_field(SchedulingRequest, "recoverable_resource_availabilities")
def test_a_failure_whose_record_ray_has_dropped_is_not_held_against_a_type():
    asked = request([kind("a", {"CPU": 1}), kind("b", {"CPU": 1})], asks=[tasks(1, {"CPU": 1})])
    asked.cloud_resource_availabilities = {"a": 0.0}
    for recovered, expected in ((0.5, "b"), (1.0, "a")):
        asked.recoverable_resource_availabilities = {"a": recovered}
        assert launched(Scheduler(prices={"a": 1, "b": 2}).schedule(asked)) == {expected: 1}


def resizable(pods, asks=(), floor=(), **status):
    spec = schema.IPPRGroupSpec(2, 8, 4 * GIB, 16 * GIB, resize_timeout=60)
    sizes = {"current_cpu": 2, "desired_cpu": 2, "current_memory": 4 * GIB}
    fields = {**sizes, "desired_memory": 4 * GIB, **status}
    names = [pod.cloud_instance_id for pod in pods]
    return request(
        [SMALL],
        pods,
        asks,
        floor=floor,
        ippr_specs=schema.IPPRSpecs({"small": spec}),
        ippr_statuses={name: schema.IPPRStatus(name, spec, **fields) for name in names},
    )


def actions(reply):
    sizes = [(each.desired_cpu, each.desired_memory / GIB) for each in reply.to_ippr]
    return sizes, sum(launched(reply).values()), len(reply.infeasible_resource_requests)


@needs_resize
@pytest.mark.parametrize(
    "work, status, expected",
    [
        ({"asks": [tasks(2, {"CPU": 1})]}, {}, ([], 0, 0)),
        ({"asks": [tasks(1, {"CPU": 6})]}, {}, ([(8, 16)], 0, 0)),
        ({"asks": [tasks(1, {"memory": 9 * GIB})]}, {}, ([(8, 16)], 0, 0)),
        ({"asks": [tasks(5, {"CPU": 6})]}, {}, ([(8, 16)] * 2, 3, 0)),
        ({"asks": [tasks(1, {"CPU": 9})]}, {}, ([], 0, 1)),
        ({"floor": [tasks(1, {"CPU": 8})]}, {}, ([(8, 16)], 0, 0)),
        ({"asks": [tasks(1, {"CPU": 6})]}, {"last_failed_at": 1}, ([], 1, 0)),
        ({"asks": [tasks(1, {"CPU": 3})]}, {"suggested_max_cpu": 4}, ([(4, 16)], 0, 0)),
        ({"asks": [tasks(2, {"CPU": 6})]}, {"desired_cpu": 8, "resizing_at": 1}, ([], 0, 0)),
        ({}, {"k8s_resize_status": "new"}, ([(2, 4)] * 2, 0, 0)),
    ],
)
def test_pods_are_resized_as_by_rays_scheduler(work, status, expected):
    pods, log = [instance(SMALL, used={"CPU": 1}) for _ in range(2)], event_log()
    asked = resizable(pods, **work, **status)
    reply = Scheduler(log).schedule(asked)
    assert actions(reply) == actions(ResourceDemandScheduler().schedule(asked)) == expected
    nodes = {pod.cloud_instance_id: pod.im_instance.node_id for pod in pods}
    assert all(each.raylet_id == nodes[each.cloud_instance_id] for each in reply.to_ippr)
    assert sum("resizing pod-" in line for line in log.lines) == len(reply.to_ippr)
    assert not any("planning failed" in line for line in log.lines)


@needs_resize
def test_a_pod_that_is_starting_will_grow_so_no_other_is_launched():
    asked = resizable([instance(SMALL, Instance.ALLOCATED)], [tasks(1, {"CPU": 6})])
    assert actions(Scheduler().schedule(asked)) == ([], 0, 0)


@needs_resize
def test_no_resize_breaks_a_limit():
    asked = resizable([instance(SMALL, used={"CPU": 1})], [tasks(1, {"CPU": 6})])
    assert actions(Scheduler(set=["limits.CPU=8"]).schedule(asked))[:2] == ([(8, 16)], 0)
    for each in (asked, unreadable(asked)):
        for limit in ("limits.CPU=7", "quotas=[{name: q, types: [small], limits: {CPU: 7}}]"):
            assert actions(Scheduler(set=[limit]).schedule(each))[:2] == ([], 0)
    assert actions(Scheduler().schedule(unreadable(asked)))[:2] == ([(8, 16)], 0)


@needs_resize
def test_in_shadow_mode_ray_sees_none_of_our_resizes():
    asked = resizable([instance(SMALL, used={"CPU": 1})], [tasks(1, {"CPU": 6})])
    Scheduler(shadow=True).schedule(asked)
    assert [each.desired_cpu for each in asked.ippr_statuses.values()] == [2]


@needs_field(SchedulingRequest, "pending_idle_timeout_s")
def test_a_setting_of_rays_that_is_not_read_is_pointed_out():
    log = event_log()
    Scheduler(log).schedule(replace(request([SMALL]), pending_idle_timeout_s=0.0))
    assert log.lines == [
        "scaleplan: Ray's pending_idle_timeout_s is set, but has no effect under scaleplan."
    ]
