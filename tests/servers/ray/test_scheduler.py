"""Each part of a SchedulingRequest, and what the reply says about it. No cluster is started."""

import pytest
from ray.core.generated.autoscaler_pb2 import GangResourceRequest
from ray.core.generated.instance_manager_pb2 import Instance, TerminationRequest
from scheduling import (
    IMPLICIT,
    bundle,
    event_log,
    group,
    instance,
    kind,
    launched,
    reconcile,
    removed,
    request,
    tasks,
)

from scaleplan.ray import Scheduler

Cause = TerminationRequest.Cause
HEAD = kind("head", {"CPU": 0}, max=1)
CPU = kind("cpu", {"CPU": 4})
GPU = kind("gpu", {"CPU": 4, "GPU": 2})
SPOT = kind("spot", {"CPU": 4}, labels={"market": "spot"})
RESERVED = kind("reserved", {"CPU": 4}, labels={"market": "reserved"}, max=2)
PRICES = {"cpu": 1, "gpu": 5, "spot": 0.3, "reserved": 2}


def schedule(*arguments, prices=None, **fields):
    """Our own reply, never that of the fallback, which Ray's reconciler has accepted."""
    asked, log = request(*arguments, **fields), event_log()
    reply = Scheduler(log, prices).schedule(asked)
    assert not [line for line in log.lines if "planning failed" in line]
    reconcile(asked, reply)
    return reply


def test_prices_decide():
    kinds, asks = [kind("one", {"CPU": 1}), kind("eight", {"CPU": 8})], [tasks(8, {"CPU": 1})]
    assert launched(schedule(kinds, asks=asks, prices={"one": 1, "eight": 7})) == {"eight": 1}
    assert launched(schedule(kinds, asks=asks, prices={"one": 1, "eight": 9})) == {"one": 8}


@pytest.mark.parametrize("name", Instance.InstanceStatus.keys()[1:])
def test_every_status(name):
    existing = [instance(CPU, Instance.InstanceStatus.Value(name))]
    is_capacity = name in ("QUEUED", "REQUESTED", "ALLOCATED", "RAY_INSTALLING", "RAY_RUNNING")
    reply = schedule([CPU], existing, [tasks(4, {"CPU": 1})])
    assert launched(reply) == ({} if is_capacity else {"cpu": 1})

    # Over a limit, those go that hold no work and that the reconciler can end.
    reply = schedule([kind("cpu", {"CPU": 4}, max=0)], existing)
    can_go = name in ("QUEUED", "ALLOCATED", "RAY_INSTALLING")
    assert [each.cause for each in reply.to_terminate] == [Cause.MAX_NUM_NODE_PER_TYPE] * can_go


def test_a_node_that_was_asked_to_stop_does_not_hold_a_minimum():
    one = kind("cpu", {"CPU": 4}, min=1)
    existing = [instance(one, Instance.RAY_STOP_REQUESTED, idle_s=99), instance(one, idle_s=99)]
    reply = schedule([one], existing, idle_timeout_s=1)
    assert not reply.to_launch and not reply.to_terminate


def test_instances_that_ray_knows_only_half_of():
    unmanaged, unreported = instance(CPU), instance(CPU)
    unmanaged.im_instance = unreported.ray_node = None
    asked = request([CPU], [unmanaged, unreported], [tasks(1, {"CPU": 1})], idle_timeout_s=0)
    reply = Scheduler().schedule(asked)
    assert launched(reply) == {"cpu": 1} and not reply.to_terminate


def test_limits_count_the_head_as_ray_does():
    head, asks = instance(HEAD, head=True, idle_s=99), [tasks(9, {"CPU": 4})]
    reply = schedule([HEAD, CPU], [head], asks, max_num_nodes=3, idle_timeout_s=1, prices=PRICES)
    assert launched(reply) == {"cpu": 2} and not reply.to_terminate
    assert reply.infeasible_resource_requests == [asks[0].request] * 7

    shared = kind("cpu", {"CPU": 4}, min=2, max=3)
    assert launched(schedule([shared], [instance(shared, head=True)])) == {"cpu": 1}
    assert launched(schedule([shared], [instance(shared, head=True)], asks)) == {"cpu": 2}


def test_over_the_clusters_limit_only_empty_nodes_go():
    idle = instance(CPU, idle_s=1)
    reply = schedule([CPU], [instance(CPU), instance(CPU, used={"CPU": 1}), idle], max_num_nodes=1)
    (gone,) = reply.to_terminate
    assert (gone.instance_id, gone.cause) == (idle.im_instance.instance_id, Cause.MAX_NUM_NODES)


def test_idle_timeouts_by_type():
    patient = kind("patient", {"CPU": 4}, idle_timeout_s=600)
    hasty = kind("hasty", {"CPU": 4}, idle_timeout_s=0)
    old = instance(CPU, idle_s=61)
    existing = [old, instance(CPU, idle_s=59), instance(patient, idle_s=599), instance(hasty)]
    reply = schedule(
        [CPU, patient, hasty], [*existing, instance(hasty, idle_s=1)], idle_timeout_s=60
    )
    assert removed(reply) == {"cpu": 1, "hasty": 1}
    (gone,) = (each for each in reply.to_terminate if each.instance_type == "cpu")
    assert (gone.cause, gone.idle_duration_ms) == (Cause.IDLE, 61000)
    assert (gone.ray_node_id, gone.instance_status) == (
        old.im_instance.node_id,
        Instance.RAY_RUNNING,
    )


def test_cached_objects_do_not_keep_an_idle_node():
    stored = kind("cpu", {"CPU": 4, "object_store_memory": 1e9})
    existing = [instance(stored, idle_s=99, used={"object_store_memory": 5e6})]
    assert removed(schedule([stored], existing, idle_timeout_s=1)) == {"cpu": 1}


def test_outdated_nodes_take_no_work_and_go_once_empty():
    new = kind("cpu", {"CPU": 4}, launch_config_hash="new")
    empty = instance(new, hash="old", idle_s=1)
    existing = [empty, instance(new, hash="old"), instance(GPU, Instance.QUEUED)]
    asks = [tasks(1, {"CPU": 1})]
    reply = schedule([new], existing, asks, disable_launch_config_check=False)
    assert launched(reply) == {"cpu": 1} and removed(reply) == {"cpu": 1, "gpu": 1}
    assert {each.cause for each in reply.to_terminate} == {Cause.OUTDATED}
    assert empty.im_instance.instance_id in {each.instance_id for each in reply.to_terminate}

    reply = schedule([new], existing, asks)
    assert not reply.to_launch and not reply.to_terminate
    unhashed = [instance(new, idle_s=1), instance(new, Instance.QUEUED)]
    assert not schedule([new], unhashed, disable_launch_config_check=False).to_terminate


def test_a_node_whose_type_was_removed_works_on_and_goes_when_idle():
    existing = [instance(GPU, used={"GPU": 1}), instance(GPU, idle_s=99)]
    reply = schedule([CPU], existing, [tasks(1, {"GPU": 1})], idle_timeout_s=1)
    assert removed(reply) == {"gpu": 1} and not reply.infeasible_resource_requests


@pytest.mark.parametrize(
    "selector, expected",
    [
        ({"market": "reserved"}, {"reserved": 1}),
        ({"market": "!spot"}, {"cpu": 1}),
        ({"market": "reserved|spot"}, {"spot": 1}),
        ([("market", "reserved|spot"), ("market", "!spot")], {"reserved": 1}),
        ([("market", "reserved"), ("market", "spot")], {}),
        ({}, {"spot": 1}),
    ],
)
def test_label_selectors(selector, expected):
    reply = schedule([CPU, SPOT, RESERVED], asks=[tasks(1, {"CPU": 1}, selector)], prices=PRICES)
    assert launched(reply) == expected
    assert len(reply.infeasible_resource_requests) == (not expected)


@pytest.mark.parametrize("count, expected", [(2, {"reserved": 2}), (5, {"reserved": 2, "spot": 3})])
def test_a_fallback_is_launched_only_for_what_the_first_choice_cannot_take(count, expected):
    choices = [{"market": "none"}, {"market": "reserved"}, {"market": "spot"}]
    asks, kinds = [tasks(count, {"CPU": 4}, *choices)], [CPU, SPOT, RESERVED]
    assert launched(schedule(kinds, asks=asks, prices=PRICES)) == expected
    assert launched(schedule(kinds, floor=asks, prices=PRICES)) == expected


def test_room_that_a_fallback_matches_is_used_before_anything_is_launched():
    asks = [tasks(2, {"CPU": 4}, {"market": "reserved"}, {"market": "spot"})]
    existing = [instance(SPOT), instance(SPOT, Instance.ALLOCATED)]
    assert not schedule([SPOT, RESERVED], existing, asks).to_launch


def test_a_running_node_is_judged_by_what_it_reports():
    unlabelled = instance(SPOT, labels={})
    assert launched(schedule([SPOT], [unlabelled], [tasks(1, {"CPU": 1}, {"market": "spot"})]))
    assert not launched(schedule([SPOT], [unlabelled], [tasks(1, {"CPU": 1}, {"market": "!spot"})]))

    a10g = kind("gpu", {"GPU": 1, "accelerator_type:A10G": 1})
    older = instance(a10g, total_resources={"GPU": 1})
    asks = [tasks(1, {"GPU": 1, "accelerator_type:A10G": 0.001})]
    assert launched(schedule([a10g], [older], asks)) == {"gpu": 1}
    assert not launched(schedule([a10g], [instance(a10g)], asks))


def test_shares_of_a_gpu_fit_on_one_device():
    assert launched(schedule([GPU], asks=[tasks(3, {"GPU": 0.6})])) == {"gpu": 2}


def test_implicit_resources_are_on_every_node():
    name = IMPLICIT + "model"
    half_used = instance(CPU, total_resources={"CPU": 4, name: 1}, used={"CPU": 1, name: 0.5})
    reply = schedule([CPU], [half_used, instance(CPU)], [tasks(7, {"CPU": 1, name: 0.5})])
    assert launched(reply) == {"cpu": 2}


@pytest.mark.parametrize(
    "strategy, size, nodes",
    [("PACK", 3, 3), ("SPREAD", 1, 1), ("STRICT_SPREAD", 1, 3), ("STRICT_PACK", 1, 1)],
)
def test_placement_groups(strategy, size, nodes):
    groups = [group(strategy, [{"CPU": size}] * 3), GangResourceRequest()]
    assert launched(schedule([CPU], groups=groups)) == {"cpu": nodes}
    del groups[0].bundle_selectors[:]  # as older releases of Ray send it
    assert launched(schedule([CPU], groups=groups)) == {"cpu": nodes}


def test_a_placement_group_is_served_whole_or_not_at_all_and_before_tasks():
    groups = [group("STRICT_PACK", [{"CPU": 3}] * 2), group("PACK", [{"CPU": 4}] * 2, id="2")]
    reply = schedule([RESERVED], asks=[tasks(8, {"CPU": 1})], groups=groups)
    assert launched(reply) == {"reserved": 2}
    assert reply.infeasible_gang_resource_requests == groups[:1]
    assert len(reply.infeasible_resource_requests) == 8


def test_a_spread_group_that_lost_a_node_avoids_its_others():
    holder = instance(CPU, used={"CPU": 1}, dynamic_labels={"_PG_1": ""})
    groups = [group("STRICT_SPREAD", [{"CPU": 1}])]
    assert launched(schedule([CPU], [holder], groups=groups)) == {"cpu": 1}
    assert not launched(schedule([CPU], [holder, instance(CPU)], groups=groups))


def test_a_placement_groups_fallbacks():
    preferred = [bundle({"CPU": 4}, {"market": "reserved"})] * 3
    groups = [group("PACK", preferred, [bundle({"CPU": 4}, {"market": "spot"})] * 3)]
    assert launched(schedule([SPOT, RESERVED], groups=groups)) == {"spot": 3}


def test_request_resources_launches_and_keeps_nodes_without_adding_to_tasks():
    floor, existing = [tasks(12, {"CPU": 1}), tasks(1, {"GPU": 0})], [instance(CPU, idle_s=99)]
    reply = schedule([CPU], existing, [tasks(2, {"CPU": 4})], floor=floor, idle_timeout_s=1)
    assert launched(reply) == {"cpu": 2} and not reply.to_terminate

    reply = schedule([RESERVED], floor=[*floor, tasks(1, {"TPU": 1})])
    assert launched(reply) == {"reserved": 2}
    assert len(reply.infeasible_cluster_resource_constraints) == 1


def test_a_type_that_failed_to_launch_comes_last_for_a_while():
    def choice(kinds, existing=(), **scores):
        fields = {"prices": PRICES, "cloud_resource_availabilities": scores}
        return launched(schedule(kinds, existing, [tasks(1, {"CPU": 4})], **fields))

    assert choice([CPU, SPOT], spot=0.0) == {"cpu": 1}
    assert choice([CPU, SPOT], spot=0.0, cpu=1e-9) == {"cpu": 1}
    assert choice([SPOT], spot=0.0) == {"spot": 1}
    for status in (Instance.ALLOCATION_FAILED, Instance.ALLOCATION_TIMEOUT):
        failure = instance(SPOT, status)
        assert choice([CPU, SPOT], [failure]) == {"cpu": 1}
        failure.im_instance.status_history[0].timestamp_ns -= 3600 * 10**9
        assert choice([CPU, SPOT], [failure], spot=0.0) == {"spot": 1}


def test_a_launch_that_only_waited_for_a_deletion_is_no_stock_out():
    refused = instance(SPOT, Instance.ALLOCATION_FAILED)
    refused.im_instance.status_history[0].details = "There are workers to be deleted from: {'gpu'}"
    reply = schedule([CPU, SPOT], [refused], [tasks(1, {"CPU": 4})], prices=PRICES)
    assert launched(reply) == {"spot": 1}


def test_deferred_work_is_not_reported_as_infeasible():
    scheduler = Scheduler(set=["policy.max_launch=1"])
    reply = scheduler.schedule(request([CPU], asks=[tasks(3, {"CPU": 4})]))
    assert launched(reply) == {"cpu": 1} and not reply.infeasible_resource_requests


def test_kuberays_default_limits_which_overflow_32_bits():
    wide = kind("cpu", {"CPU": 4}, max=(2**31 - 1) * 64)
    assert launched(schedule([wide], asks=[tasks(1, {"CPU": 1})], max_num_nodes=2**40)) == {
        "cpu": 1
    }
