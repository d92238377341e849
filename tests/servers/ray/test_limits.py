"""The user's limits hold in every round: with a price missing, and when Ray's scheduler decides."""

import random
from collections import Counter
from dataclasses import replace
from types import SimpleNamespace

import pytest
from ray.autoscaler.v2.scheduler import ResourceDemandScheduler
from scheduling import (
    event_log,
    instance,
    kind,
    launched,
    reconcile,
    removed,
    request,
    tasks,
    unreadable,
)
from test_differential import ALIVE, assert_removes_no_work, random_case

from scaleplan import InvalidError
from scaleplan.ray import Scheduler

HEAD = kind("head", {"CPU": 0}, max=1)
GPU = kind("gpu", {"CPU": 4, "GPU": 2})
NEW = kind("new.group", {"CPU": 4, "GPU": 2})
WORK = [tasks(50, {"GPU": 2})]
CAP = ["policy.max_price=20"]


def schedule(asked, settings, prices=None, **options):
    log = event_log()
    reply = Scheduler(log, prices or {"gpu": 10}, set=settings, **options).schedule(asked)
    reconcile(asked, reply)
    return reply, "\n".join(log.lines)


def test_under_max_price_a_type_without_a_price_is_not_launched():
    reply, log = schedule(request([HEAD, GPU, NEW], [instance(HEAD, head=True)], WORK), CAP)
    assert launched(reply) == {"gpu": 2}
    assert "no price for new.group, so under max_price it is not used" in log
    assert "planning failed" not in log


def test_nor_is_it_under_a_quotas_max_price():
    reply, _ = schedule(request([GPU, NEW], asks=WORK), ["quotas=[{name: q, max_price: 30}]"])
    assert launched(reply) == {"gpu": 3}


def test_a_setting_can_give_the_missing_price():
    reply, log = schedule(request([GPU, NEW], asks=WORK), [*CAP, "node_types.new.group.price=4"])
    assert launched(reply) == {"new.group": 5} and "no price" not in log


@pytest.mark.parametrize("kinds", [[GPU, NEW], [GPU, replace(NEW, max_worker_nodes=0)], [GPU]])
def test_nothing_is_launched_while_the_bill_is_unknown_and_idle_nodes_still_go(kinds):
    existing = [instance(NEW, used={"GPU": 2}), instance(GPU, idle_s=99)]
    asks = [tasks(9, {"GPU": 2}, {"ray.io/node-id": "!x"})]
    existing[1].ray_node.labels["ray.io/node-id"] = "x"
    reply, log = schedule(request(kinds, existing, asks, idle_timeout_s=1), CAP)
    assert not reply.to_launch and removed(reply) == {"gpu": 1}
    assert "nothing is launched while new.group has nodes" in log


def test_nodes_of_a_removed_type_count_toward_max_price():
    asked = request([GPU], [instance(NEW, used={"GPU": 2})], WORK)
    assert launched(schedule(asked, CAP, {"gpu": 10, "new.group": 7})[0]) == {"gpu": 1}


@pytest.mark.parametrize(
    "setting, nodes",
    [
        ("max_price=45", 3),
        ("policy.limits.GPU=7", 2),
        ("policy.max_nodes=5", 4),
        ("policy.max_launch=6", 6),
        ("node_types.gpu.max=8", 7),
        ("node_types.*.available=0", 0),
        ("policy.max_price=9", 0),
        ("quotas=[{name: q, types: [gpu], max_nodes: 3}]", 2),
        ("policy.effort=fast", 50),
    ],
)
def test_rays_answer_is_cut_to_each_limit(setting, nodes):
    asked = unreadable(request([GPU], [instance(GPU, used={"GPU": 2})], WORK))
    reply, log = schedule(asked, [setting])
    assert "planning failed" in log and sum(launched(reply).values()) == nodes
    assert ("Ray would launch 50 gpu: cut to" in log) == (nodes < 50)
    announced = [line for line in log.splitlines() if line.startswith("Adding")]
    assert announced == [f"Adding {nodes} node(s) of type gpu."] * bool(nodes)


def test_rays_answer_removes_no_busy_node():
    one = kind("gpu", GPU.resources, max=1)
    existing = [instance(one), instance(one, used={"GPU": 1}), instance(one, idle_s=9)]
    asked = unreadable(request([one], existing))
    assert removed(ResourceDemandScheduler().schedule(asked)) == {"gpu": 2}
    reply, log = schedule(asked, [])
    assert [each.instance_id for each in reply.to_terminate] == [
        existing[2].im_instance.instance_id
    ]
    assert "Ray would remove 2 gpu: cut to 1 gpu" in log


@pytest.mark.parametrize("seed", range(100))
def test_a_random_answer_of_rays_is_only_ever_cut_and_within_the_limits(seed):
    rng, asked = random.Random(seed), unreadable(random_case(seed, limited=False)[0])
    prices = {name: rng.randint(1, 9) for name in asked.node_type_configs if name != "head"}
    most, cpus = rng.randint(5, 60), rng.randint(8, 200)
    reply, log = schedule(asked, [f"max_price={most}", f"limits.CPU={cpus}"], prices)
    theirs = ResourceDemandScheduler().schedule(asked)
    assert "planning failed" in log and "cannot be checked" not in log
    assert not Counter(launched(reply)) - Counter(launched(theirs))
    assert not removed(reply) - removed(theirs)
    assert_removes_no_work(asked, reply)
    after = (each.im_instance for each in reconcile(asked, reply).current_instances)
    workers = [m.instance_type for m in after if m.status in ALIVE and m.instance_type != "head"]
    if reply.to_launch:
        assert sum(prices[name] for name in workers) <= most
        assert sum(asked.node_type_configs[name].resources["CPU"] for name in workers) <= cpus


def test_where_the_limits_cannot_be_checked_nothing_is_launched():
    asked = request([GPU, kind("bad", {"CPU": -1})], asks=WORK)
    reply, log = schedule(asked, ["max_nodes=2"])
    assert not reply.to_launch and "cut to nothing, since the limits cannot be checked" in log
    assert launched(schedule(asked, [])[0]) == {"gpu": 50}


def test_a_limit_on_a_misspelt_type_launches_nothing_but_one_on_a_removed_type_is_dropped():
    reply, log = schedule(request([GPU], asks=WORK), ["node_types.gpus.max=1"])
    assert not reply.to_launch and "Did you mean gpu?" in log

    scheduler = Scheduler(set=["node_types.gpu.max=1", "node_types[new.group].max=1"])
    assert launched(scheduler.schedule(request([GPU, NEW], asks=WORK))) == {
        "gpu": 1,
        "new.group": 1,
    }
    assert launched(scheduler.schedule(request([GPU], asks=WORK))) == {"gpu": 1}


def test_a_setting_for_a_node_holds_when_the_node_is_there():
    idle = instance(GPU, idle_s=99)
    settings = {f"nodes.{idle.cloud_instance_id}.protected": True}
    assert not schedule(request([GPU], [idle], idle_timeout_s=1), settings)[0].to_terminate
    assert launched(schedule(request([GPU], asks=WORK), settings)[0]) == {"gpu": 50}


def test_a_limit_on_a_resource_that_no_type_declares_is_pointed_out():
    assert "limits.TPU holds back no launch" in schedule(request([GPU]), ["limits.TPU=4"])[1]


def test_shadow_mode_cuts_nothing():
    reply, _ = schedule(unreadable(request([GPU], asks=WORK)), CAP, shadow=True)
    assert launched(reply) == {"gpu": 50}


@pytest.mark.parametrize(
    "options, says",
    [
        ({"set": ["policy.max_prize=20"]}, "max_price"),
        ({"set": ["policy.max_nodes=many"]}, "many"),
        ({"set": ["policy.max_nodes=-1"]}, "max_nodes"),
        ({"set": ["policy.max_nodes"]}, "PATH=VALUE"),
        ({"set": ["node_types.a.b.mx=1"]}, "mx"),
        ({"set": ["node_types[a].max=x"]}, "max"),
        ({"set": ["node_types.a=1"]}, "whole entry"),
        ({"set": ["nodes.a.protected=maybe"]}, "maybe"),
        ({"set": ["max_price=20"]}, "needs real prices"),
        ({"prices": {"a": "cheap"}}, "not a price"),
    ],
)
def test_bad_options_are_refused_at_once(options, says):
    with pytest.raises(InvalidError, match=says):
        Scheduler(**options)


def start(*settings, kinds=(HEAD, GPU)):
    config = SimpleNamespace(
        get_head_node_type=lambda: "head",
        get_node_type_configs=lambda: {each.name: each for each in kinds},
    )
    Scheduler(prices={"gpu": 10}, set=settings)._start(config, None, None)


def test_settings_that_do_not_suit_the_cluster_are_refused_at_start():
    start(*CAP, "limits.GPU=8", "limits.TPU=0", "node_types.gpu.min=1")
    with pytest.raises(InvalidError, match="there is none for new.group"):
        start(*CAP, kinds=(HEAD, GPU, NEW))
    for misspelt in ("limits.gpu=8", "limits.GPUs=8", "limits.nvidia.com/gpu=8"):
        with pytest.raises(InvalidError, match="Did you mean limits.GPU"):
            start(misspelt)
    with pytest.raises(InvalidError, match="Did you mean gpu"):
        start("node_types.gpus.max=1")
    with pytest.raises(InvalidError, match="min"):
        start("node_types.gpu.min=101")
