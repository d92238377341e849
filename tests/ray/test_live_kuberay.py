"""The manual's KubeRay examples, on a real API server and a real Ray head. No operator runs, so
the RayCluster's replicas change, and no worker appears."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import ray
import yaml
from live import (
    ADDRESS,
    EXAMPLES,
    logs,
    needs_isolation,
    running,
    said,
    snapshot,
    start_head,
    status,
    wait_for,
    waiting_tasks,
)

import scaleplan

pytestmark = [
    needs_isolation,
    pytest.mark.skipif("KUBE_SERVER" not in os.environ, reason="run this under with-servers"),
]

MANIFEST = EXAMPLES / "ray-sidecar.yaml"


def kubectl(*arguments, **options):
    options = {"check": True, "stdout": subprocess.PIPE, "text": True, **options}
    return subprocess.run(["kubectl", *map(str, arguments)], **options)


def replicas():
    groups = json.loads(kubectl("get", "raycluster/demo", "-o", "json").stdout)["spec"]
    return {group["groupName"]: group["replicas"] for group in groups["workerGroupSpecs"]}


def as_in_the_pod(text):
    for variable, value in (("NAMESPACE", "default"), ("NAME", "demo")):
        text = text.replace(f"$(RAY_CLUSTER_{variable})", value)
    return text.replace("/etc/scaleplan", str(EXAMPLES))


def sidecar():
    options = yaml.safe_load(as_in_the_pod(MANIFEST.read_text()))["spec"]["autoscalerOptions"]
    return [sys.executable, *options["command"][1:], *options["args"]]


@pytest.fixture(scope="module", autouse=True)
def cluster():
    crd = Path(os.environ["SHARED"]) / "kuberay/crd/ray.io_rayclusters.yaml"
    kubectl("apply", "--server-side", "-f", crd)
    wait_for("the CRD", lambda: kubectl("apply", "-f", MANIFEST, check=False).returncode == 0)
    labels = "ray.io/cluster=demo,ray.io/node-type=head,ray.io/group=headgroup"
    kubectl("run", "demo-head", "--image=ray", f"--labels={labels}")

    account = Path("/var/run/secrets/kubernetes.io/serviceaccount")
    account.mkdir(parents=True)  # on the namespace's own empty /run
    shutil.copy(os.environ["KUBE_TOKEN_FILE"], account / "token")
    shutil.copy(os.environ["KUBE_CA_FILE"], account / "ca.crt")

    start_head(RAY_CLOUD_INSTANCE_ID="demo-head", RAY_NODE_TYPE_NAME="headgroup")
    ray.init(ADDRESS, log_to_driver=False)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("KUBERNETES_SERVICE_HOST", "127.0.0.1")
        patch.setenv("KUBERNETES_SERVICE_PORT_HTTPS", os.environ["KUBE_SERVER"].split(":")[-1])
        patch.setenv("KUBERAY_CRD_VER", "v1")
        yield
    ray.shutdown()
    assert not said("planning failed")


@ray.remote
def work():
    pass


def test_the_sidecar_scales_the_cheapest_groups():
    tasks = [work.options(num_cpus=4).remote() for _ in range(2)]
    tasks.append(work.options(num_cpus=4, num_gpus=1, accelerator_type="A10G").remote())
    # A first round that saw only some of them would make another plan.
    wait_for("the tasks to be reported", lambda: waiting_tasks() == 3)
    with running(*sidecar()):
        wait_for("the patch", lambda: replicas() == {"cpu": 1, "a10g": 1})
        wait_for("the launches to be reported", lambda: len(status().pending_launches) == 2)
        problem = scaleplan.load(snapshot("--cluster-name", "demo")).to_problem()
    assert said("scaleplan: these launches cost 1.39/h")
    assert {each.name: each.max for each in problem.node_types} == {
        "headgroup": 0,
        "cpu": 20,
        "a10g": 5,
    }
    assert sorted(node.type for node in problem.nodes if node.state == "pending") == ["a10g", "cpu"]
    for task in tasks:
        ray.cancel(task)


def test_shadow_mode_reports_beside_rays_own_decision():
    task = work.options(num_cpus=8).remote()
    with running(*sidecar(), "--shadow"):
        wait_for("the comparison", lambda: said("scaleplan (shadow): would launch", "where Ray"))
    ray.cancel(task)


def test_the_hook_for_older_operators(tmp_path):
    hook = as_in_the_pod((EXAMPLES / "ray-hook/sitecustomize.py").read_text())
    (tmp_path / "sitecustomize.py").write_text(hook)
    path = os.pathsep.join([str(tmp_path), os.environ["PYTHONPATH"]])
    command = "ray kuberay-autoscaler --cluster-name demo --cluster-namespace default"
    task = work.options(resources={"GPUs": 1}).remote()
    with running(*command.split(), PYTHONPATH=path):
        wait_for("the explanation", lambda: said("scaleplan: {CPU: 1, GPUs: 1}"))
    assert "'a10g': 1.006" in (logs() / "monitor.log").read_text().split("scaleplan is")[-1]
    ray.cancel(task)


def test_a_multi_host_group_grows_by_whole_replicas():
    container = {"name": "ray", "image": "ray", "resources": {"limits": {"cpu": 1}}}
    group = {
        "groupName": "wide",
        "numOfHosts": 4,
        "rayStartParams": {"resources": "'{\"Wide\": 1}'"},
        "template": {"spec": {"containers": [container]}},
    }
    patch = [{"op": "add", "path": "/spec/workerGroupSpecs/-", "value": group}]
    kubectl("patch", "raycluster/demo", "--type=json", "-p", json.dumps(patch))
    task = work.options(resources={"Wide": 1}).remote()
    with running(*sidecar()):
        wait_for("the replica", lambda: replicas()["wide"] == 1)
    assert said("Adding 4 node(s) of type wide")
    ray.cancel(task)
