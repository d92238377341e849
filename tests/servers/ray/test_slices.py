"""Multi-host replicas, through Ray's own KubeRay provider over an API server in memory."""

from types import SimpleNamespace

import pytest
from ray.autoscaler._private import constants
from ray.autoscaler.v2 import autoscaler
from ray.core.generated.instance_manager_pb2 import Instance
from scheduling import (
    call_with_those_it_takes,
    event_log,
    instance,
    kind,
    launched,
    reconcile,
    request,
    tasks,
    unreadable,
)

from scaleplan.ray import install

CPU = kind("cpu", {"CPU": 4})
TPU = kind("tpu", {"CPU": 4, "TPU": 4, "TPU-v4-32-head": 1}, max=40)
SLICE = {"TPU-v4-32-head": 1}


@pytest.fixture
def schedule(monkeypatch):
    """One round of an installed scheduler. `replicas` maps each replica's name to its hosts."""
    for name in ("ResourceDemandScheduler", "KubeRayProvider"):
        monkeypatch.setattr(autoscaler, name, getattr(autoscaler, name))
    install(prices={"cpu": 1, "tpu": 10})

    def one_round(asked, log=None, fails=False, **replicas):
        labels = {"ray.io/node-type": "worker", "ray.io/group": "tpu"}
        pods = [
            {
                "metadata": {
                    "name": host.cloud_instance_id,
                    "labels": {**labels, "ray.io/worker-group-replica-name": name},
                },
                "status": {},
            }
            for name, hosts in replicas.items()
            for host in hosts
        ]
        groups = [{"groupName": "cpu"}, {"groupName": "tpu", "numOfHosts": 4}]
        answers = {
            "rayclusters": {
                "kind": "RayCluster",
                "metadata": {},
                "spec": {"workerGroupSpecs": groups},
            },
            "pods": {"kind": "PodList", "metadata": {"resourceVersion": "1"}, "items": pods},
        }
        server = SimpleNamespace(get=lambda path: answers[path.split("/")[0].split("?")[0]])
        call_with_those_it_takes(
            autoscaler.KubeRayProvider,
            cluster_name="c",
            provider_config={"namespace": "ml"},
            gcs_client=None,
            k8s_api_client=server,
        ).get_non_terminated()
        log = log or event_log()
        reply = autoscaler.ResourceDemandScheduler(log).schedule(asked)
        assert any("planning failed" in line for line in log.lines) == fails
        return reply

    return one_round


def hosts(*idle_s):
    return [instance(TPU, idle_s=seconds) for seconds in idle_s]


def test_a_slice_goes_whole_or_not_at_all(schedule):
    idle, working = hosts(99, 99, 99, 99), hosts(99, 99, 99, 0)
    partial, unlabelled = hosts(99, 99, 99), hosts(99, 99, 99, 99)
    asked = request([TPU], idle + working + partial + unlabelled, idle_timeout_s=60)
    reply = schedule(asked, a=idle, b=working, c=partial)
    gone = {each.instance_id for each in reply.to_terminate}
    assert gone == {host.im_instance.instance_id for host in idle}


@pytest.mark.parametrize(("count", "resources"), [(1, {"TPU": 4}), (4, {"TPU": 4}), (1, SLICE)])
def test_a_slice_is_launched_whole_and_once(schedule, count, resources):
    asked = request([CPU, TPU], asks=[tasks(count, resources)])
    reply = schedule(asked)
    assert launched(reply) == {"tpu": 4}
    assert launched(schedule(reconcile(asked, reply))) == {}


def test_a_slice_whose_pods_are_appearing_counts_once(schedule):
    whole, begun = ([instance(TPU, Instance.ALLOCATED) for _ in range(n)] for n in (4, 2))
    rest = [instance(TPU, Instance.REQUESTED) for _ in range(2)]
    asked = request([kind("tpu", TPU.resources, max=8)], whole + begun + rest)
    assert not schedule(asked, a=whole, b=begun).to_terminate


def test_rays_answer_to_a_failed_round_cuts_no_slice(schedule):
    working, log = hosts(99, 99, 99, 0), event_log()
    for host in working:
        host.ray_node.labels["old"] = "yes"
    asked = request([TPU], working, [tasks(1, {"TPU": 4}, {"old": "!yes"})], idle_timeout_s=60)
    reply = schedule(unreadable(asked), log, fails=True, a=working)
    assert launched(reply) == {"tpu": 4} and not reply.to_terminate
    assert any("Ray would remove 3 tpu: cut to nothing" in line for line in log.lines)


def test_limits_in_pods_are_limits_in_slices(schedule):
    limited = kind("tpu", TPU.resources, min=4, max=8)
    assert launched(schedule(request([limited]))) == {"tpu": 4}
    reply = schedule(request([limited], asks=[tasks(3, SLICE)]))
    assert (launched(reply), len(reply.infeasible_resource_requests)) == ({"tpu": 8}, 1)


def test_no_slice_is_cut_by_rays_cap_on_launches(schedule, monkeypatch):
    monkeypatch.setattr(constants, "AUTOSCALER_MAX_CONCURRENT_LAUNCHES", 10)
    cores = tasks(30, {"CPU": 4})
    assert launched(schedule(request([CPU, TPU], asks=[cores]))) == {"cpu": 30}
    both = request([CPU, TPU], asks=[cores, tasks(1, SLICE)])
    assert launched(schedule(both)) == {"tpu": 4, "cpu": 6}
    three = [cores, tasks(3, SLICE)]
    assert launched(schedule(request([CPU, TPU], asks=three))) == {"tpu": 8}
    under_way = [instance(CPU, Instance.REQUESTED) for _ in range(7)]
    assert launched(schedule(request([CPU, TPU], under_way, three))) == {}


def test_a_slice_wider_than_that_cap_is_explained(schedule, monkeypatch):
    monkeypatch.setattr(constants, "AUTOSCALER_MAX_CONCURRENT_LAUNCHES", 3)
    log = event_log()
    reply = schedule(request([CPU, TPU], asks=[tasks(1, SLICE), tasks(9, {"CPU": 4})]), log)
    assert launched(reply) == {"cpu": 9}
    assert any("AUTOSCALER_MAX_CONCURRENT_LAUNCHES to at least 4" in line for line in log.lines)
