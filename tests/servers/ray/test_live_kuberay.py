"""The manual's KubeRay examples, under KubeRay's operator on a real API server. The head and the
workers are real Ray nodes, and the sidecar has only the rights that the operator grants it."""

import json
import os
import shutil
import subprocess
from collections import Counter
from pathlib import Path

import kuberay
import pytest
import ray
import yaml
from api import Api
from kubelet import PODS, Kubelet, as_in_the_pod, process_of
from live import (
    ADDRESS,
    EXAMPLES,
    PATIENCE_S,
    head_is_up,
    logs,
    metrics,
    needs_isolation,
    running,
    said,
    snapshot,
    status,
    wait_for,
    waiting_tasks,
)
from ray._private.authentication.authentication_utils import is_token_auth_enabled
from ray.autoscaler.v2.scheduler import SchedulingRequest
from scheduling import needs_field

import scaleplan

pytestmark = [
    needs_isolation,
    pytest.mark.skipif("KUBE_SERVER" not in os.environ, reason="run this under with-servers"),
]

CLUSTERS = "/apis/ray.io/v1/namespaces/default/rayclusters"
DEMO = f"{CLUSTERS}/demo"


def replicas():
    groups = Api().get(DEMO)["spec"]["workerGroupSpecs"]
    return +Counter({group["groupName"]: group["replicas"] for group in groups})


def pods(kind="worker"):
    return Api().get(f"{PODS}?labelSelector=ray.io/node-type={kind}")["items"]


def workers():
    return Counter(pod["metadata"]["labels"]["ray.io/group"] for pod in pods())


def add(path, value):
    Api().patch(DEMO, [{"op": "add", "path": path, "value": value}])


def sidecar_process():
    (head,) = pods("head")
    (container,) = (each for each in head["spec"]["containers"] if each["name"] == "autoscaler")
    return process_of(head, container)


def sidecar(*options):
    """Each test runs the head's second container itself, so that it can add options."""
    command, environment = sidecar_process()
    return running(*command, *options, **environment)


def mount_service_account(api, pod):
    accounts = "/api/v1/namespaces/default/serviceaccounts"
    token = api.create(f"{accounts}/{pod['spec']['serviceAccountName']}/token", {"spec": {}})
    folder = Path("/var/run/secrets/kubernetes.io/serviceaccount")
    folder.mkdir(parents=True)  # on the namespace's own empty /run
    (folder / "token").write_text(token["status"]["token"])
    shutil.copy(os.environ["KUBE_CA_FILE"], folder / "ca.crt")


@pytest.fixture(scope="module", autouse=True)
def kubelet():
    api = Api()
    kuberay.install_crds()
    cluster = yaml.safe_load((EXAMPLES / "ray-sidecar.yaml").read_text())
    if is_token_auth_enabled():  # by default, in newer releases
        cluster["spec"].update(rayVersion=ray.__version__, authOptions={"mode": "token"})
    api.create(CLUSTERS, cluster)
    with kuberay.operator(), Kubelet(api) as kubelet, pytest.MonkeyPatch.context() as patch:
        (head,) = wait_for("the head's Pod", lambda: pods("head"))
        mount_service_account(api, head)
        if is_token_auth_enabled():
            patch.setenv("RAY_AUTH_TOKEN", sidecar_process()[1]["RAY_AUTH_TOKEN"])
        wait_for("the head", head_is_up)
        ray.init(ADDRESS, log_to_driver=False)
        patch.setenv("KUBERNETES_SERVICE_HOST", "127.0.0.1")
        patch.setenv("KUBERNETES_SERVICE_PORT_HTTPS", os.environ["KUBE_SERVER"].split(":")[-1])
        yield kubelet
        ray.shutdown()
    assert not said("planning failed")


@ray.remote
def my_group():
    return os.environ["RAY_NODE_TYPE_NAME"]


@ray.remote(num_cpus=0)
class Holder:
    def pod(self):
        return os.environ["RAY_CLOUD_INSTANCE_ID"]


def wait_until_empty():
    wait_for("the workers to go", lambda: not replicas() and not workers())


def test_the_sidecar_scales_the_cheapest_groups_up_and_down(kubelet):
    tasks = [my_group.options(num_cpus=4).remote() for _ in range(2)]
    selector = {"ray.io/accelerator-type": "A10G"}
    tasks.append(my_group.options(num_cpus=4, num_gpus=1, label_selector=selector).remote())
    # A first round that saw only some of them would make another plan.
    wait_for("the tasks to be reported", lambda: waiting_tasks() == 3)
    with sidecar():
        with kubelet.paused():
            wait_for("the operator's Pods", lambda: workers() == {"cpu": 1, "a10g": 1})
            wait_for("the Pods to be reported", lambda: len(status().pending_nodes) == 2)
            listed = snapshot("--cluster-name", "demo", **sidecar_process()[1])
            assert replicas() == {"cpu": 1, "a10g": 1}
        assert ray.get(tasks, timeout=PATIENCE_S)[2] == "a10g"
        assert metrics()["scaleplan_solve_seconds_count"] > 0
        add("/spec/autoscalerOptions/idleTimeoutSeconds", 3)
        wait_until_empty()
    assert said("scaleplan: these launches cost 1.39/h")
    problem = scaleplan.load(listed).to_problem()
    limits = {each.name: each.max for each in problem.node_types}
    assert limits == {"headgroup": 0, "cpu": 20, "a10g": 5}
    assert sorted(node.type for node in problem.nodes if node.state == "pending") == ["a10g", "cpu"]


def test_the_hook_for_older_operators(tmp_path):
    hook = as_in_the_pod((EXAMPLES / "ray-hook/sitecustomize.py").read_text())
    (tmp_path / "sitecustomize.py").write_text(hook)
    environment = sidecar_process()[1]
    environment["PYTHONPATH"] = os.pathsep.join([str(tmp_path), os.environ["PYTHONPATH"]])
    task = my_group.options(resources={"GPUs": 1}).remote()
    with running(*environment["KUBERAY_GEN_AUTOSCALER_START_CMD"].split(), **environment):
        wait_for("the explanation", lambda: said("scaleplan: {CPU: 1, GPUs: 1}"))
    assert "'a10g': 1.006" in (logs() / "monitor.log").read_text().split("scaleplan is the")[-1]
    ray.cancel(task)


def test_a_multi_host_replica_comes_and_goes_whole():
    container = {"name": "ray", "image": "ray", "resources": {"limits": {"cpu": 1}}}
    group = {
        "groupName": "wide",
        "numOfHosts": 2,
        "maxReplicas": 1,
        "idleTimeoutSeconds": 3,
        "rayStartParams": {"resources": "'{\"Wide\": 1}'"},
        "template": {"spec": {"containers": [container]}},
    }
    add("/spec/workerGroupSpecs/-", group)
    holder = Holder.options(resources={"Wide": 1}).remote()

    def long_idle():
        idle = (node for node in status().idle_nodes if node.ray_node_type_name == "wide")
        return any(node.resource_usage.idle_time_ms > 8000 for node in idle)

    with sidecar():
        busy = ray.get(holder.pod.remote(), timeout=PATIENCE_S)
        assert said("Adding 2 node(s) of type wide")
        wait_for("the other host to outlast its timeout", long_idle)
        # Rounds are counted, since on a busy machine they may lag behind the clock.
        rounds = metrics()["scaleplan_solve_seconds_count"]
        wait_for("more rounds", lambda: metrics()["scaleplan_solve_seconds_count"] > rounds + 1)
        assert workers()["wide"] == 2 and not said("Removing", "wide")
        assert ray.get(holder.pod.remote(), timeout=PATIENCE_S) == busy
        ray.kill(holder)
        wait_until_empty()


@needs_field(SchedulingRequest, "ippr_specs")
def test_a_pod_is_resized_in_place_for_work_that_it_is_too_small_for():
    size = {"cpu": 1, "memory": "1Gi"}
    container = {"name": "ray", "image": "ray", "resources": {"requests": size, "limits": size}}
    group = {
        "groupName": "elastic",
        "maxReplicas": 1,
        "rayStartParams": {},
        "labels": {"size": "elastic"},
        "template": {"spec": {"containers": [container]}},
    }
    add("/spec/workerGroupSpecs/-", group)
    largest = {"max-cpu": 3, "max-memory": "2Gi", "resize-timeout": PATIENCE_S}
    add("/metadata/annotations", {"ray.io/ippr": json.dumps({"groups": {"elastic": largest}})})
    task = my_group.options(num_cpus=3, label_selector=group["labels"]).remote()
    with sidecar():
        assert ray.get(task, timeout=PATIENCE_S) == "elastic"
    (pod,) = pods()
    assert pod["spec"]["containers"][0]["resources"]["limits"]["cpu"] == "3"
    assert said("scaleplan: resizing", "to 3 CPUs and 2 GiB")


def test_the_sidecar_refuses_a_price_cap_that_it_could_not_keep(tmp_path):
    (tmp_path / "prices.yaml").write_text("cpu: 1\nwide: 1\n")
    command, environment = sidecar_process()
    command += [f"--prices={tmp_path}/prices.yaml", "--set=max_price=20"]
    environment = {**os.environ, **environment}
    done = subprocess.run(
        command, env=environment, capture_output=True, text=True, timeout=PATIENCE_S
    )
    assert done.returncode == 2 and "there is none for a10g" in done.stderr


def test_shadow_mode_reports_beside_rays_own_decision(kubelet):
    task = my_group.options(num_cpus=8).remote()
    with kubelet.paused(), sidecar("--shadow"):
        wait_for("the comparison", lambda: said("scaleplan (shadow): would launch", "where Ray"))
        wait_for("Ray's Pod", lambda: workers()["cpu"] == 1)
        assert "scaleplan_shadow_saving_per_hour" in metrics()
    ray.cancel(task)
