"""Our scheduler against Ray's, on seeded random requests with whole devices and single hosts."""

import random
from collections import Counter
from dataclasses import replace

import pytest
from ray.autoscaler.v2.scheduler import ResourceDemandScheduler
from ray.core.generated.instance_manager_pb2 import Instance
from scheduling import IMPLICIT, bundle, event_log, group, instance, kind, reconcile, request, tasks

from scaleplan.ray import Scheduler

SEEDS = range(300)
ALIVE = range(Instance.QUEUED, Instance.RAY_RUNNING + 1)
STATUSES = [Instance.RAY_RUNNING] * 12 + Instance.InstanceStatus.values()[1:]


def random_kind(rng, name, limited):
    resources = {"CPU": rng.choice([2, 4, 8, 32]), "memory": rng.choice([8, 16, 64]) * 2**30}
    if rng.random() < 0.4:
        resources["GPU"] = rng.choice([1, 4, 8])
        resources["accelerator_type:" + rng.choice(["T4", "A10G"])] = 1
    if rng.random() < 0.2:
        resources["licence"] = 2
    return kind(
        name,
        resources,
        min=rng.choice([0, 0, 0, 1]),
        max=rng.randint(1, 3) if limited else 10_000,
        labels={"zone": rng.choice("abc")} if rng.random() < 0.7 else {},
        idle_timeout_s=rng.choice([None, None, 0, 300]),
        launch_config_hash="new",
    )


def random_instance(rng, kinds):
    of, status = rng.choice(kinds), rng.choice(STATUSES)
    fields = {"hash": rng.choice(["new"] * 5 + ["old"])}
    if rng.random() < 0.4:
        return instance(of, status, idle_s=rng.choice([1, 100, 1000]), **fields)
    # Some busy nodes use nothing, as with an actor that asks for no resources.
    share = rng.choice([0, 0.5, 1])
    return instance(of, status, {k: int(v * share) for k, v in of.resources.items()}, **fields)


def random_resources(rng):
    resources = {"CPU": rng.choice([0.25, 0.5, 1, 2, 4, 16])}
    for chance, name, amounts in (
        (0.4, "memory", [2**30, 12 * 2**30]),
        (0.25, "GPU", [1, 2]),
        (0.1, "accelerator_type:" + rng.choice(["T4", "A10G"]), [0.001]),
        (0.08, "licence", [1]),
        (0.1, IMPLICIT + rng.choice("xy"), [0.25, 1]),
    ):
        if rng.random() < chance:
            resources[name] = rng.choice(amounts)
    return resources


def random_selectors(rng, most):
    values = ["a", "b", "c", "a|b", "!a", "!b|c", "d"]
    return [{"zone": rng.choice(values)} for _ in range(rng.choice([0, 0, 1, most]))]


def random_tasks(rng, most):
    return [
        tasks(rng.randint(1, 6), random_resources(rng), *random_selectors(rng, 3))
        for _ in range(rng.randint(0, most))
    ]


def random_group(rng, id):
    strategy = rng.choice(["PACK", "SPREAD", "STRICT_PACK", "STRICT_SPREAD"])
    selectors = random_selectors(rng, 1)
    bundles = [bundle(random_resources(rng), *selectors) for _ in range(rng.randint(1, 2))]
    return group(strategy, bundles * rng.randint(1, 2), id=str(id))


def random_case(seed, limited):
    rng = random.Random(seed)
    head = kind("head", {"CPU": rng.choice([0, 2])}, max=1)
    kinds = [random_kind(rng, f"t{number}", limited) for number in range(rng.randint(1, 5))]
    existing = [random_instance(rng, kinds) for _ in range(rng.randint(0, 8))]
    asked = request(
        [head, *kinds],
        [instance(head, head=True, idle_s=1000), *existing],
        random_tasks(rng, 5),
        [random_group(rng, id) for id in range(rng.randint(0, 2))],
        random_tasks(rng, 2) if rng.random() < 0.3 else (),
        idle_timeout_s=rng.choice([None, 60]),
        max_num_nodes=rng.randint(1, 8) if limited else None,
        disable_launch_config_check=not limited or rng.random() < 0.5,
        cloud_resource_availabilities={each.name: 0.0 for each in kinds if rng.random() < 0.15},
    )
    prices = {each.name: rng.randint(1, 99) / 10 for each in kinds} if seed % 2 else None
    return asked, prices


def ours(asked, prices):
    log = event_log()
    reply = Scheduler(log, prices).schedule(asked)
    assert not [line for line in log.lines if "planning failed" in line]
    return reply


def infeasible(reply):
    messages = (
        *reply.infeasible_resource_requests,
        *reply.infeasible_gang_resource_requests,
        *reply.infeasible_cluster_resource_constraints,
    )
    return Counter(each.SerializeToString(deterministic=True) for each in messages)


def assert_removes_no_work(asked, reply):
    by_id = {each.im_instance.instance_id: each for each in asked.current_instances}
    for termination in reply.to_terminate:
        node = by_id[termination.instance_id].ray_node
        assert termination.instance_type != "head"
        assert node is None or node.idle_duration_ms > 0


@pytest.mark.parametrize("seed", SEEDS)
def test_ours_serves_whatever_rays_does(seed):
    asked, prices = random_case(seed, limited=False)
    reply = ours(asked, prices)
    assert not infeasible(reply) - infeasible(ResourceDemandScheduler().schedule(asked))
    assert_removes_no_work(asked, reply)

    after = reconcile(asked, reply)
    again = ours(after, prices)
    assert not again.to_launch
    # Once a new node exists, a fallback may use it, and so free an idle node.
    waiting = [*asked.resource_requests]
    waiting += [each for c in asked.cluster_resource_constraints for each in c.resource_requests]
    assert not again.to_terminate or any(len(each.request.label_selectors) > 1 for each in waiting)

    # The launches really hold the work: Ray, which may launch nothing more, finds room on them for
    # one copy of each task that we call served.
    staying = [each for each in after.current_instances if each.im_instance.status in ALIVE]
    present = Counter(each.im_instance.instance_type for each in staying)
    frozen = [
        replace(config, min_worker_nodes=0, max_worker_nodes=present[name])
        for name, config in asked.node_type_configs.items()
    ]
    for each in asked.resource_requests:
        if each.request not in reply.infeasible_resource_requests:
            alone = request(frozen, staying, [type(each)(request=each.request, count=1)])
            assert not ResourceDemandScheduler().schedule(alone).infeasible_resource_requests


@pytest.mark.parametrize("seed", SEEDS)
def test_under_limits_that_bind_no_work_is_removed_and_no_launch_breaks_one(seed):
    asked, prices = random_case(seed, limited=True)
    reply = ours(asked, prices)
    assert_removes_no_work(asked, reply)

    after = (each.im_instance for each in reconcile(asked, reply).current_instances)
    counts = Counter(each.instance_type for each in after if each.status in ALIVE)
    for launch in reply.to_launch:
        limit = asked.node_type_configs[launch.instance_type].max_worker_nodes
        assert counts[launch.instance_type] <= limit
        assert sum(counts.values()) <= asked.max_num_nodes
