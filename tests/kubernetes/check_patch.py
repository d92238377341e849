#!/usr/bin/env python3
"""Applies patches to a RayCluster on a real API server. Run it under `with-servers`.

check_patch.py PATH/TO/scaleplan CRD.yaml
"""

import json
import pathlib
import subprocess
import sys

import yaml
from api import Api, ApiError, wait_for

EXAMPLES = pathlib.Path(__file__).resolve().parents[2] / "docs/examples/ray"
CLUSTERS = "/apis/ray.io/v1/namespaces/ml/rayclusters"
CLUSTER = CLUSTERS + "/train"
PODS = "/api/v1/namespaces/ml/pods"


def is_served():
    """Asking also refreshes kubectl's cache of the kinds."""
    return (
        b"rayclusters" in subprocess.run(["kubectl", "api-resources"], capture_output=True).stdout
    )


def create_example(api, crd):
    subprocess.run(["kubectl", "apply", "--server-side", "-f", crd], check=True)
    api.create("/api/v1/namespaces", {"metadata": {"name": "ml"}})
    wait_for("the CRD", is_served)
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


def main():
    api = Api()
    create_example(api, sys.argv[2])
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


if __name__ == "__main__":
    main()
