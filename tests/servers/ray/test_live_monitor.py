"""One live cluster, scaled by `python -m scaleplan.ray monitor` through Ray's fake provider,
whose nodes are real Ray nodes on this machine."""

import ast
import json
import re
import subprocess
from collections import Counter

import pytest
import ray
from live import (
    ADDRESS,
    LAUNCHER,
    PATIENCE_S,
    logs,
    metrics,
    needs_isolation,
    running,
    said,
    snapshot,
    start_head,
    status,
    wait_for,
)
from ray.autoscaler._private.fake_multi_node.node_provider import FAKE_HEAD_NODE_ID
from ray.util.placement_group import placement_group, remove_placement_group
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

import scaleplan

pytestmark = needs_isolation

HEAD = "ray.head.default"
IDLE_TIMEOUT_S = 3
WORKERS = {
    "cpu": (0.1, {"CPU": 2}),
    "cpu-dear": (0.9, {"CPU": 2}),
    "t4": (0.5, {"CPU": 1, "GPU": 1, "accelerator_type:T4": 1}),
    "a10g": (1.0, {"CPU": 1, "GPU": 1, "accelerator_type:A10G": 1}),
    "two-gpus": (1.5, {"GPU": 2}),
    "licensed": (0.3, {"CPU": 1, "licence": 1}),
}
# Ray lists the nodes and then reads their tags, and its fake provider raises if one went in
# between. Ray logs that, and goes on in the next round.
FAKE_PROVIDER_RACE = re.compile(
    r"Traceback .*\n(?:  .*\n)*"
    r'  File ".*/fake_multi_node/node_provider.py", line \d+, in node_tags\n(?:    .*\n)*KeyError: '
)


def autoscaling_config():
    types = {HEAD: {"resources": {"CPU": 0}, "node_config": {}, "max_workers": 0}}
    for name, (_, resources) in WORKERS.items():
        types[name] = {
            "resources": {**resources, "object_store_memory": 100_000_000},
            "labels": {"group": name},
            "node_config": {},
            "max_workers": 3,
        }
    provider = {
        "type": "external",
        "module": "ray.autoscaler._private.fake_multi_node.node_provider.FakeMultiNodeProvider",
        "gcs_address": ADDRESS,
        "launch_multiple": True,
        "use_node_id_as_ip": True,
        "disable_node_updaters": True,
        "disable_launch_config_check": True,
    }
    empty_lists = (
        "cluster_synced_files initialization_commands setup_commands head_setup_commands "
        "worker_setup_commands head_start_ray_commands worker_start_ray_commands"
    )
    return {
        "cluster_name": "test",
        "max_workers": 8,
        "idle_timeout_minutes": IDLE_TIMEOUT_S / 60,
        "upscaling_speed": 100,
        "provider": provider,
        "head_node_type": HEAD,
        "available_node_types": types,
        "auth": {},
        "file_mounts": {},
        **{key: [] for key in empty_lists.split()},
    }


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster")
    (folder / "config.json").write_text(json.dumps(autoscaling_config()))
    (folder / "prices.yaml").write_text("".join(f"{n}: {w[0]}\n" for n, w in WORKERS.items()))
    return folder


@pytest.fixture(scope="module")
def head():
    return start_head(
        RAY_FAKE_CLUSTER="1",
        RAY_CLOUD_INSTANCE_ID=FAKE_HEAD_NODE_ID,
        RAY_OVERRIDE_NODE_ID_FOR_TESTING=FAKE_HEAD_NODE_ID,
        RAY_NODE_TYPE_NAME=HEAD,
    )


@pytest.fixture(scope="module", autouse=True)
def monitor(head, folder):
    options = {
        "prices": folder / "prices.yaml",
        "replay-dir": folder / "replay",
        "gcs-address": ADDRESS,
        "autoscaling-config": folder / "config.json",
        "logs-dir": logs(),
        "monitor-ip": "127.0.0.1",
    }
    arguments = [f"--{name}={value}" for name, value in options.items()]
    with running(*LAUNCHER, "monitor", *arguments, RAY_FAKE_CLUSTER="1") as process:
        ray.init(ADDRESS, log_to_driver=False)
        yield process
        ray.shutdown()


def workers():
    alive = (node["Labels"].get("group") for node in ray.nodes() if node["Alive"])
    return Counter(filter(None, alive))


def none_starting():
    """Work that Ray reports as waiting for a round too long launches a node, which comes late."""
    report = status()
    return not (report.pending_launches or report.pending_nodes)


@ray.remote(num_cpus=0)
def my_group():
    return ray.get_runtime_context().get_node_labels()["group"]


@ray.remote(num_cpus=0)
class Quiet:
    def node(self):
        return ray.get_runtime_context().get_node_id()


def test_an_accelerator_and_a_custom_resource_scale_their_groups_from_zero():
    assert not workers()
    tasks = [
        my_group.options(num_gpus=1, accelerator_type="A10G").remote(),
        my_group.options(resources={"licence": 1}).remote(),
    ]
    assert ray.get(tasks, timeout=PATIENCE_S) == ["a10g", "licensed"]
    # Counts are not compared, since Ray may report work as waiting for a round after it starts.
    assert {event.split()[-1] for event in said("Adding")} == {"a10g.", "licensed."}


def test_a_placement_group_is_served_by_the_cheaper_type():
    wait_for("idle nodes to go", lambda: none_starting() and not workers())
    group = placement_group([{"CPU": 1}] * 2, strategy="STRICT_SPREAD")
    assert group.wait(PATIENCE_S)
    assert set(workers()) == {"cpu"} and workers()["cpu"] >= 2
    remove_placement_group(group)


def test_idle_nodes_go_but_one_with_a_quiet_actor_stays():
    # An actor that asks for nothing launches nothing, so another holds a node until it is there.
    holder = Quiet.options(num_gpus=1, label_selector={"group": "t4"}).remote()
    node = ray.get(holder.node.remote(), timeout=PATIENCE_S)
    actor = Quiet.options(scheduling_strategy=NodeAffinitySchedulingStrategy(node, False)).remote()
    assert ray.get(actor.node.remote(), timeout=PATIENCE_S) == node
    ray.kill(holder)
    # This node falls idle later than the actor fell quiet, so once it has gone, the timeout has
    # run out for both.
    assert (
        ray.get(my_group.options(resources={"licence": 1}).remote(), timeout=PATIENCE_S)
        == "licensed"
    )
    wait_for("the others to go", lambda: none_starting() and sum(workers().values()) <= 1)
    assert workers() == {"t4": 1}
    assert ray.get(actor.node.remote(), timeout=PATIENCE_S) == node
    assert said("Removing", "licensed", "idle")

    ray.kill(actor)
    wait_for("the actor's node to go", lambda: not workers())


def test_a_share_that_no_single_gpu_has_room_for_gets_a_new_node():
    share = Quiet.options(num_gpus=0.6, label_selector={"group": "two-gpus"})
    actors = [share.remote() for _ in range(2)]
    (split,) = set(ray.get([actor.node.remote() for actor in actors], timeout=PATIENCE_S))
    actors.append(share.remote())
    (advice,) = wait_for("the new node", lambda: said("has room on", "submit it again"))
    assert said("keeps waiting", "0.8 GPU free in all")

    selector = ast.literal_eval(advice.partition("label_selector=")[2].rstrip("."))
    actors.append(Quiet.options(num_gpus=0.6, label_selector=selector).remote())
    assert ray.get(actors[-1].node.remote(), timeout=PATIENCE_S) != split
    for actor in reversed(actors):
        ray.kill(actor)


def test_a_misspelt_resource_is_explained_once_and_can_be_replayed(folder):
    task = my_group.options(resources={"license": 1}).remote()
    wait_for("the explanation", lambda: said("scaleplan: {license: 1}", "licence"))

    problem = scaleplan.load(
        snapshot("--autoscaling-config", folder / "config.json", "--prices", folder / "prices.yaml")
    )
    assert problem.prices()["a10g"] == 1.0
    assert [each.reason for each in scaleplan.plan(problem).unmet] == ["unknown_resource"]
    assert sum(bool(node.head) for node in scaleplan.load(snapshot()).to_problem().nodes) == 1

    replayed = scaleplan.plan(folder / "replay/problem.json")
    assert int(replayed.revision.split()[1]) > 1
    assert replayed.digest == json.loads((folder / "replay/plan.json").read_text())["digest"]
    assert len(said("scaleplan: {license: 1}")) == 1
    exported = metrics()
    assert exported["scaleplan_unmet_requests", "unknown_resource"] == 1
    assert exported["scaleplan_fallback_rounds_total"] == 0
    assert "autoscaler_cluster_resources" in exported
    ray.cancel(task)


def test_snapshot_says_when_no_head_answers():
    command = [*LAUNCHER, "snapshot", "--address", "127.0.0.1:9"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (2, "")
    assert "no Ray head answers at 127.0.0.1:9" in done.stderr


def test_snapshot_says_when_a_token_is_missing(monkeypatch):
    monkeypatch.delenv("RAY_AUTH_TOKEN")
    monkeypatch.setenv("RAY_AUTH_MODE", "token")
    done = subprocess.run([*LAUNCHER, "snapshot"], capture_output=True, text=True)
    assert done.returncode == 2 and "token" in done.stderr and "Traceback" not in done.stderr


def test_no_round_has_failed():
    assert not said("planning failed")
    assert "Traceback" not in FAKE_PROVIDER_RACE.sub("", (logs() / "monitor.log").read_text())


def test_the_monitor_ends_with_its_cluster(head, monitor):
    """Last, since it stops the cluster."""
    log = (logs() / "monitor.log").resolve()
    ray.shutdown()
    assert monitor.poll() is None
    head.terminate()
    assert monitor.wait(PATIENCE_S) == 0
    assert "the head at 127.0.0.1:6379 has stopped, so the monitor ends" in log.read_text()
