#!/usr/bin/env python3
"""Applies patches to RayClusters on a real API server, first alone and then under KubeRay's
operator. Run it under `with-servers`, after `need_kuberay`.

check_patch.py PATH/TO/scaleplan
"""

import json
import pathlib
import subprocess
import sys
import tempfile

import kuberay
import yaml
from api import Api, ApiError, wait_for

EXAMPLES = pathlib.Path(__file__).resolve().parents[3] / "docs/examples/ray"
CLUSTERS = "/apis/ray.io/v1/namespaces/ml/rayclusters"
CLUSTER = CLUSTERS + "/train"
PODS = "/api/v1/namespaces/ml/pods"


def create_example(api):
    cluster, *pods = yaml.safe_load((EXAMPLES / "live.yaml").read_text())["items"]
    del cluster["metadata"]["resourceVersion"]
    api.create(CLUSTERS, cluster)
    for pod in pods:
        pod["spec"] = {"nodeName": "n", "containers": [{"name": "ray", "image": "ray"}]}
        api.create(PODS, pod)
        running = [{"op": "replace", "path": "/status/phase", "value": "Running"}]
        api.patch(f"{PODS}/{pod['metadata']['name']}/status", running)


def planned_patch(*inputs, output="json"):
    listed = subprocess.check_output(
        ["kubectl", "get", "raycluster,pods", "-n", "ml", "-o", output]
    )
    command = [sys.argv[1], "plan", "-o", "patch", "-", *inputs]
    return json.loads(subprocess.check_output(command, input=listed, stderr=subprocess.DEVNULL))


def scale(api):
    return [
        (group["replicas"], group.get("scaleStrategy", {}).get("workersToDelete"))
        for group in api.get(CLUSTER)["spec"]["workerGroupSpecs"]
    ]


def assert_conflict(api, patch):
    before = scale(api)
    try:
        api.patch(CLUSTER, patch)
    except ApiError as error:
        assert error.status == 409 and scale(api) == before, error
    else:
        raise AssertionError("a stale patch was applied")


def check_guards(api):
    """No operator runs yet, so the Pods stay as they are made."""
    create_example(api)
    status = EXAMPLES / "status.txt"

    stale = planned_patch(status)
    assert stale == planned_patch(status, output="yaml")
    api.patch(CLUSTER, [{"op": "add", "path": "/metadata/labels", "value": {"edited": "yes"}}])
    assert_conflict(api, stale)

    patch = planned_patch(status)
    api.patch(CLUSTER, patch)
    assert scale(api) == [(0, ["train-cpu-worker-7hd9w"]), (3, None)], scale(api)
    assert_conflict(api, patch)
    assert planned_patch(status) == []

    # While that pod is still listed, a second one of its group ends. The operator replaces such a
    # pod at once, so replicas must not fall for it.
    labels = {"ray.io/cluster": "train", "ray.io/node-type": "worker", "ray.io/group": "cpu"}
    spec = {"nodeName": "n", "containers": [{"name": "ray", "image": "ray"}]}
    api.patch(CLUSTER, [{"op": "replace", "path": "/spec/workerGroupSpecs/0/replicas", "value": 1}])
    api.create(PODS, {"metadata": {"name": "second", "labels": labels}, "spec": spec})
    api.patch(PODS + "/second/status", [{"op": "add", "path": "/status/phase", "value": "Failed"}])
    api.patch(CLUSTER, planned_patch(status))
    assert scale(api) == [(1, ["train-cpu-worker-7hd9w", "second"]), (3, None)], scale(api)
    print("patches apply and settle, keep earlier deletions, and get 409 when stale")
    api.delete(CLUSTER)
    api.delete(PODS)


def ray_cluster(name, autoscaling):
    def pod(**limits):
        container = {"name": "ray", "image": "ray", "resources": {"limits": {"cpu": 4, **limits}}}
        return {"rayStartParams": {}, "template": {"spec": {"containers": [container]}}}

    groups = [
        {"groupName": "cpu", "maxReplicas": 4, **pod()},
        {"groupName": "slice", "maxReplicas": 4, "numOfHosts": 2, **pod(**{"google.com/tpu": 4})},
    ]
    spec = {
        "enableInTreeAutoscaling": autoscaling,
        "headGroupSpec": {**pod(), "rayStartParams": {"num-cpus": "0"}},
        "workerGroupSpecs": groups,
    }
    return {
        "apiVersion": "ray.io/v1",
        "kind": "RayCluster",
        "metadata": {"name": name},
        "spec": spec,
    }


class Operated:
    """A RayCluster whose Pods the operator makes, and which run as soon as they are seen."""

    def __init__(self, api, autoscaling):
        self.api = api
        self.name = "on" if autoscaling else "off"
        self.path = f"{CLUSTERS}/{self.name}"
        api.create(CLUSTERS, ray_cluster(self.name, autoscaling))

    def pods(self, group):
        labels = f"ray.io/cluster={self.name},ray.io/group={group}"
        return {
            pod["metadata"]["name"]: pod
            for pod in self.api.get(f"{PODS}?labelSelector={labels}")["items"]
        }

    def settle(self, cpu, hosts):
        """The workers' names, once the operator itself reports so many, and wants no other."""

        def settled():
            groups = [self.pods(group) for group in ("headgroup", "cpu", "slice")]
            for pod in (pod for group in groups for pod in group.values()):
                if pod["status"]["phase"] == "Pending":
                    kuberay.set_phase(self.api, pod, "Running")
            status = self.api.get(self.path).get("status", {})
            counts = [status.get(f"{key}WorkerReplicas", 0) for key in ("desired", "ready")]
            if list(map(len, groups)) == [1, cpu, hosts] and counts == [cpu + hosts] * 2:
                return set(groups[1]), set(groups[2])

        return wait_for(f"{cpu} workers and {hosts} hosts", settled, timeout_s=300)

    def patch(self, *arguments, idle=()):
        """Plans and patches, again if the operator wrote its status in between."""

        def attempt():
            patch = planned_patch(f"--cluster=ml/{self.name}", overlay.name, *arguments)
            try:
                return [patch, patch and self.api.patch(self.path, patch)]
            except ApiError as error:
                if error.status != 409:
                    raise

        with tempfile.NamedTemporaryFile("w", suffix=".json") as overlay:
            nodes = [{"id": name, "idle_s": 9999} for name in idle]
            json.dump({"nodes": nodes, "policy": {"idle_timeout_s": 60}}, overlay)
            overlay.flush()
            return wait_for("a patch without a conflict", attempt)[0]


def check_under_operator(api, autoscaling):
    cluster = Operated(api, autoscaling)
    cluster.settle(0, 0)
    assert cluster.patch("--demand=CPU=4,count=3")
    workers, _ = cluster.settle(3, 0)
    assert cluster.patch("--demand=TPU=4,count=3")
    assert cluster.settle(3, 4)[0] == workers
    assert cluster.patch() == []

    # Each in turn is the idle one, so that the operator's own choice could not pass by luck.
    for leaving in (sorted(workers)[1], max(workers)):
        assert cluster.patch(idle=[leaving])
        workers.remove(leaving)
        assert cluster.settle(len(workers), 4)[0] == workers

    replicas = {}
    for name, pod in cluster.pods("slice").items():
        replica = pod["metadata"]["labels"]["ray.io/worker-group-replica-name"]
        replicas.setdefault(replica, []).append(name)
    idle, half_busy = replicas.values()
    assert cluster.patch(idle=half_busy[:1]) == []
    assert cluster.patch(idle=[*idle, half_busy[0]])
    assert cluster.settle(1, 2) == (workers, set(half_busy))

    # The names of Pods that are gone are still listed, and must not hold up a launch.
    assert cluster.patch("--demand=CPU=4")
    assert cluster.settle(2, 2)[0] > workers
    assert cluster.patch() == []
    print(f"with autoscaling {cluster.name}, the operator adds and removes just what patches say")


def main():
    api = Api()
    kuberay.install_crds()
    api.create("/api/v1/namespaces", {"metadata": {"name": "ml"}})
    check_guards(api)
    with kuberay.operator():
        for autoscaling in (True, False):
            check_under_operator(api, autoscaling)


if __name__ == "__main__":
    main()
