#!/usr/bin/env python3
"""Compares the readers with Ray's own code, which must be installed. No cluster is started.

against_ray.py PATH/TO/scaleplan
"""

import copy
import json
import logging
import pathlib
import random
import subprocess
import sys
import time

import yaml
from ray.autoscaler._private import node_provider_availability_tracker as availability
from ray.autoscaler._private import util
from ray.autoscaler._private.autoscaler import AutoscalerSummary
from ray.autoscaler._private.kuberay.autoscaling_config import _node_type_from_group_spec
from ray.autoscaler.v2 import schema
from ray.autoscaler.v2.utils import ClusterStatusFormatter

EXAMPLES = pathlib.Path(__file__).resolve().parents[3] / "docs/examples/ray"
STRINGS = [
    "'{\"A\": 1}'",
    '"{\\"A\\": 1, \\"B\\": 20}"',
    '"{"A": 1}"',
    "'{\"TPU\": 2}'",
    "'{}'",
    '{"A": 1}',
    "\"{'A': 1}\"",
    "'{\"A\": 0.5}'",
    "'{\"A\": 1.0}'",
    '\'{"A": "1"}\'',
    "'{\"A\": 1,}'",
    " '{\"A\": 1}'",
    "'{\"A\": 1}'\n",
    "A=1",
    "",
]


def run(*words, stdin):
    done = subprocess.run([sys.argv[1], *words], input=stdin, capture_output=True, text=True)
    assert done.returncode in (0, 1), done.stderr
    return json.loads(done.stdout)


def random_group(rng, name):
    def some(chance, choices):
        return {key: rng.choice(values) for key, values in choices.items() if rng.random() < chance}

    sizes = {"cpu": ["500m", "2", "3500m"], "memory": ["1Gi", "1500M"]}
    devices = ["nvidia.com/gpu", "amd.com/gpu", "nvidia.com/mig-1g.5gb", "google.com/tpu"]
    limits = some(0.8, sizes) | some(0.2, dict.fromkeys(devices, ["0", "1", "4"]))
    container = {"resources": {"limits": limits, "requests": some(0.6, sizes)}}
    group = {"groupName": name, "minReplicas": 0, "maxReplicas": 3}
    if rng.random() < 0.25:
        group["resources"] = some(0.3, dict.fromkeys(["CPU", "GPU", "cpu", "A"], ["2", "500m"]))
    else:
        parameters = {"num-cpus": ["0", "3", "0.5"], "num-gpus": ["0", "2"], "memory": ["9", "1Gi"]}
        group["rayStartParams"] = some(0.15, parameters) | some(0.6, {"resources": STRINGS})
    return group | {"template": {"spec": {"containers": [container]}}}


def as_cluster(groups):
    spec = {"enableInTreeAutoscaling": True, "workerGroupSpecs": groups}
    return json.dumps({"kind": "RayCluster", "spec": spec})


def rays_resources(group):
    try:
        found = _node_type_from_group_spec(group, is_head=False)["resources"]
    except (ValueError, AssertionError):
        return None
    return {name: amount for name, amount in found.items() if amount}


def check_groups():
    """Wherever Ray fails or differs, lint says so; and Ray accepts each corrected string."""
    rng = random.Random(1)
    groups = [random_group(rng, f"g{number:04}") for number in range(2000)]
    types = run("convert", "-", stdin=as_cluster(groups))["node_types"]
    findings = run("lint", "-o", "json", "-", stdin=as_cluster(groups))
    agreed = corrected = 0
    for group, ours in zip(groups, types, strict=True):
        about = [found for found in findings if group["groupName"] in found["message"]]
        resources = {name: amount for name, amount in ours["resources"].items() if amount}
        if rays_resources(group) == resources:
            agreed += 1
            assert all(found["code"] != "resources-quoting" for found in about), group
        else:
            assert about, (group, resources)
        for found in about:
            if found["code"] == "resources-quoting":
                mended = copy.deepcopy(group)
                mended["rayStartParams"] = yaml.safe_load(found["hint"].split("write: ")[1])
                assert rays_resources(
                    mended | {"rayStartParams": {"num-cpus": "1"} | mended["rayStartParams"]}
                )
                corrected += 1
    assert agreed > 500 and corrected > 200
    print(f"{len(groups)} groups: {agreed} as Ray has them, and a finding for each other one")


def node(name, group, idle_ms, usage):
    amounts = [schema.ResourceUsage(key, total, used) for key, (used, total) in usage.items()]
    return schema.NodeInfo(
        instance_type_name="",
        ray_node_type_name=group,
        instance_id=name,
        ip_address="10.0.0.1",
        node_id=(name.encode().hex() * 2)[:56],
        resource_usage=schema.NodeUsage(amounts, idle_ms),
        node_activity=[] if idle_ms else ["Busy workers on node."],
    )


def shapes(*counted):
    return [schema.ResourceRequestByCount(bundle, count) for bundle, count in counted]


def example_status(waiting=(({"CPU": 2.0, "GPU": 1.0}, 2),), groups=(), floors=(), reserved=None):
    gpu = {"CPU": (2.0, 4.0), "GPU": (1.0, 1.0), "memory": (0, 2**34)}
    gpu |= {"object_store_memory": (2**20, 2**32), "node:10.0.0.1": (0.0, 1.0)} | (reserved or {})
    status = schema.ClusterStatus(
        active_nodes=[
            node("train-head-x2k4q", "headgroup", 0, {"memory": (0, 2**33)}),
            node("train-gpu-worker-m5c8z", "gpu", 0, gpu),
        ],
        idle_nodes=[
            node("train-cpu-worker-7hd9w", "cpu", 312000, {"CPU": (0.0, 8.0), "memory": (0, 2**35)})
        ],
        cluster_resource_usage=[
            schema.ResourceUsage("CPU", 12.0, 2.0),
            schema.ResourceUsage("GPU", 1.0, 1.0),
            schema.ResourceUsage("memory", 7 * 2**33, 0),
            schema.ResourceUsage("object_store_memory", 2**32, 2**20),
        ],
        resource_demands=schema.ResourceDemandSummary(
            placement_group_demand=[
                schema.PlacementGroupResourceDemand(shapes(*bundles), f"id:{strategy}|PENDING")
                for strategy, bundles in groups
            ],
            ray_task_actor_demand=[schema.RayTaskActorDemand(shapes(*waiting))],
            cluster_constraint_demand=[schema.ClusterConstraintDemand(shapes(*floors))],
        ),
        stats=schema.Stats(gcs_request_time_s=0.0012, request_ts_s=1741080000),
    )
    return ClusterStatusFormatter.format(status, verbose=True) + "\n"


def check_status():
    def below_header(text):
        return text.split("\n", 1)[1]

    assert below_header(example_status()) == below_header((EXAMPLES / "status.txt").read_text())
    group = "0123456789abcdef0123456789abcdef0123"
    text = example_status(
        waiting=[({"CPU": 1.0}, 3), ({f"CPU_group_{group}": 1.0}, 4), ({"memory": 2e9}, 1)],
        groups=[("STRICT_SPREAD", [({"CPU": 1.0, "GPU": 1.0}, 2), ({"CPU": 0.5}, 1)])] * 2,
        floors=[({"CPU": 1.0}, 16)],
        reserved={f"CPU_group_{group}": (0.5, 2.0), f"CPU_group_0_{group}": (0.5, 2.0)},
    )
    problem = run("convert", EXAMPLES / "live.yaml", "-", stdin=text)

    def counted(entries):
        return [(entry["resources"], entry["count"]) for entry in entries]

    assert counted(problem["demands"]) == [({"CPU": 1}, 3), ({"memory": 2e9}, 1)], problem
    assert counted(problem["floors"]) == [({"CPU": 1}, 16)]
    assert [(gang["strategy"], counted(gang["bundles"])) for gang in problem["gangs"]] == [
        ("STRICT_SPREAD", [({"CPU": 1, "GPU": 1}, 2), ({"CPU": 0.5}, 1)])
    ] * 2
    _, cpu, gpu = problem["nodes"]
    assert cpu["idle_s"] == 312 and not cpu["used"]
    assert gpu["used"] == {"CPU": 2, "GPU": 1} and "idle_s" not in gpu
    print("the status that Ray's formatter prints is read back")


def check_v1_status():
    """The v1 autoscaler has a formatter of its own."""
    usage = {"CPU": (3.0, 4.0), "accelerator_type:T4": (0.0, 1.0), "node:10.0.0.2": (0.0, 1.0)}
    load = util.LoadMetricsSummary(
        usage=usage,
        resource_demand=[({"CPU": 2.0}, 5)],
        pg_demand=[({"bundles": [({"CPU": 1.0}, 2)], "strategy": "PACK"}, 1)],
        request_demand=[({"CPU": 1}, 7)],
        node_types=[],
        usage_by_node={"10.0.0.2": usage},
    )
    failure = availability.UnavailableNodeInformation("Quota", "No more.")
    record = availability.NodeAvailabilityRecord("gpu", False, time.time(), failure)
    nodes = AutoscalerSummary(
        active_nodes={"cpu": 1},
        idle_nodes=None,
        pending_nodes=[("10.0.0.3", "cpu", "waiting-for-ssh")],
        pending_launches={"gpu": 2},
        failed_nodes=[("10.0.0.4", "cpu")],
        node_availability_summary=availability.NodeAvailabilitySummary({"gpu": record}),
        node_type_mapping={"10.0.0.2": "cpu"},
        legacy=True,
    )
    for verbose in (False, True):
        text = util.format_info_string(load, nodes, verbose=verbose)
        problem = run("convert", "-", stdin=text)
        assert [node["used"] for node in problem["nodes"]] == [{"CPU": 3}], problem
        assert [problem[key][0]["count"] for key in ("demands", "floors")] == [5, 7]
        assert problem["gangs"][0]["bundles"][0]["count"] == 2
        types = run("convert", EXAMPLES / "live.yaml", "-", stdin=text)["node_types"]
        assert [entry["name"] for entry in types if entry.get("available") == 0] == ["gpu"]
    print("so is the v1 autoscaler's, with and without -v")


if __name__ == "__main__":
    logging.disable()
    check_status()
    check_v1_status()
    check_groups()
