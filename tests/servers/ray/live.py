"""A real Ray head and real autoscalers, for tests that run under `isolated`."""

import json
import os
import secrets
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager
from pathlib import Path

import pytest
from prometheus_client.parser import text_string_to_metric_families
from ray.autoscaler.v2.sdk import get_cluster_status
from ray.exceptions import RpcError

ADDRESS = "127.0.0.1:6379"
EXAMPLES = Path(__file__).parents[3] / "docs/examples"
LAUNCHER = [sys.executable, "-m", "scaleplan.ray"]
NODE_OPTIONS = "--node-ip-address=127.0.0.1 --object-store-memory=100000000"
PATIENCE_S = 300

needs_isolation = pytest.mark.skipif(
    "RAY_USAGE_STATS_REPORT_URL" not in os.environ
    or [name for _, name in socket.if_nameindex()] != ["lo"],
    reason="a live Ray calls outside addresses; run this under tests/servers/ray/isolated",
)


def logs():
    return Path(os.environ["RAY_TMPDIR"]) / "ray/session_latest/logs"


def events():
    """What the autoscaler has told drivers and the dashboard."""
    path = logs() / "events/event_AUTOSCALER.log"
    lines = path.read_text().split("\n")[:-1] if path.exists() else []
    return [json.loads(line)["message"] for line in lines]


def said(*words):
    return [event for event in events() if all(word in event for word in words)]


def wait_for(what, probe, timeout_s=PATIENCE_S):
    deadline = time.monotonic() + timeout_s
    while not (value := probe()):
        if time.monotonic() > deadline:
            monitor_log = logs() / "monitor.log"
            ending = monitor_log.read_text()[-4000:] if monitor_log.exists() else ""
            pytest.fail("\n".join([f"gave up waiting for {what}", *events(), ending]))
        time.sleep(0.2)
    return value


def status():
    """What Ray's head has heard, which lags behind drivers and the autoscaler alike."""
    return get_cluster_status(ADDRESS)


def metrics():
    """What the autoscaler exports. A metric with a reason is keyed by both."""
    token = {"Authorization": f"Bearer {os.environ.get('RAY_AUTH_TOKEN')}"}
    request = urllib.request.Request("http://127.0.0.1:44217/metrics", headers=token)
    with urllib.request.urlopen(request, timeout=PATIENCE_S) as reply:
        families = text_string_to_metric_families(reply.read().decode())
    return {
        (each.name, each.labels["reason"]) if "reason" in each.labels else each.name: each.value
        for family in families
        for each in family.samples
    }


def waiting_tasks():
    demands = status().resource_demands.ray_task_actor_demand
    return sum(each.count for demand in demands for each in demand.bundles_by_count)


def head_is_up():
    with socket.socket() as probe:
        if probe.connect_ex(("127.0.0.1", 6379)):
            return False
    try:
        report = status()
    except RpcError:
        return False
    return bool(report.idle_nodes or report.active_nodes)


def start_head(**environment):
    """It ends with the namespace, or when the process that is returned is terminated."""
    command = (
        f"ray start --head --block --no-monitor {NODE_OPTIONS} --port=6379 --num-cpus=0 "
        "--num-gpus=0 --include-dashboard=false --disable-usage-stats"
    )
    os.environ["RAY_AUTH_TOKEN"] = secrets.token_hex()  # which newer releases ask for by default
    head = None

    def is_up():
        nonlocal head
        # On a busy machine `ray start` gives up after 30 s, which no setting changes.
        if head is None or head.poll() is not None:
            head = subprocess.Popen(command.split(), env={**os.environ, **environment})
        return head_is_up()

    wait_for("the head", is_up)
    return head


@contextmanager
def running(*command, **environment):
    process = subprocess.Popen([str(word) for word in command], env={**os.environ, **environment})
    try:
        yield process
    finally:
        process.kill()
        process.wait()


def snapshot(*options, **environment):
    command = [*LAUNCHER, "snapshot", *map(str, options)]
    return subprocess.check_output(command, env={**os.environ, **environment}, timeout=PATIENCE_S)
