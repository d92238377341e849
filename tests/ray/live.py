"""A real Ray head and real autoscalers, for tests that run under `isolated`."""

import json
import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from ray.autoscaler.v2.sdk import get_cluster_status

ADDRESS = "127.0.0.1:6379"
EXAMPLES = Path(__file__).parents[2] / "docs/examples"
LAUNCHER = [sys.executable, "-m", "scaleplan.ray"]

needs_isolation = pytest.mark.skipif(
    "RAY_USAGE_STATS_REPORT_URL" not in os.environ
    or [name for _, name in socket.if_nameindex()] != ["lo"],
    reason="a live Ray calls outside addresses; run this under tests/ray/isolated",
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


def wait_for(what, probe, timeout_s=120):
    deadline = time.monotonic() + timeout_s
    while not (value := probe()):
        if time.monotonic() > deadline:
            monitor_log = logs() / "monitor.log"
            ending = monitor_log.read_text()[-4000:] if monitor_log.exists() else ""
            pytest.fail(f"gave up waiting for {what}\n{ending}")
        time.sleep(0.2)
    return value


def status():
    """What Ray's head has heard, which lags behind drivers and the autoscaler alike."""
    return get_cluster_status(ADDRESS)


def waiting_tasks():
    demands = status().resource_demands.ray_task_actor_demand
    return sum(each.count for demand in demands for each in demand.bundles_by_count)


def start_head(**environment):
    """It ends with the namespace."""
    command = (
        "ray start --head --no-monitor --node-ip-address=127.0.0.1 --port=6379 --num-cpus=0 "
        "--num-gpus=0 --object-store-memory=100000000 --include-dashboard=false "
        "--disable-usage-stats"
    )
    subprocess.run(command.split(), env={**os.environ, **environment}, check=True, timeout=180)


@contextmanager
def running(*command, **environment):
    process = subprocess.Popen([str(word) for word in command], env={**os.environ, **environment})
    try:
        yield process
    finally:
        process.kill()
        process.wait()


def snapshot(*options):
    command = [*LAUNCHER, "snapshot", *map(str, options)]
    return subprocess.run(command, stdout=subprocess.PIPE, check=True, timeout=120).stdout
