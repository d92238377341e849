"""The controller's time and memory over many rounds, on a generated cluster.

The real program runs, against a stand-in for the API server that streams the cluster once. So this
measures a round's own work, and not the server's, nor the decoding of later changes.
"""

from __future__ import annotations

import argparse
import json
import os
import random
import re
import socket
import subprocess
import tempfile
import threading
import time
import urllib.request
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from generate import Record
from kubernetes_list import make_items
from measure import Planners

KINDS = {"nodes": "Node", "pods": "Pod"}
LEASE = {"apiVersion": "coordination.k8s.io/v1", "kind": "Lease"}
ANSWERS: dict[str, Record] = {
    "api": {"kind": "APIVersions", "versions": ["v1"]},
    "apis": {"kind": "APIGroupList", "groups": []},
    "v1": {"groupVersion": "v1", "resources": [{"name": name} for name in KINDS]},
    "scaleplan": LEASE | {"metadata": {"name": "scaleplan", "namespace": "scaleplan"}},
}
streams: dict[str, list[bytes]] = {kind: [] for kind in KINDS.values()}


class Server(BaseHTTPRequestHandler):
    def answer(self) -> None:
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        last = self.path.partition("?")[0].rpartition("/")[2]
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        if last not in KINDS:
            kind = "Event" if last == "events" else "ConfigMap"
            other = {"apiVersion": "v1", "kind": kind}
            self.wfile.write(json.dumps(ANSWERS.get(last, other)).encode())
            return
        end = {"resourceVersion": "1", "annotations": {"k8s.io/initial-events-end": "true"}}
        mark = {"apiVersion": "v1", "kind": KINDS[last], "metadata": end}
        self.wfile.writelines([*streams[KINDS[last]], event("BOOKMARK", mark)])
        self.rfile.read()

    do_GET = do_POST = do_PUT = do_PATCH = answer  # noqa: N815

    def log_message(self, *_: object) -> None:
        pass


def event(change: str, item: Record) -> bytes:
    return json.dumps({"type": change, "object": item}).encode() + b"\n"


def sample(process: subprocess.Popen[bytes], port: int, rounds: int) -> tuple[float, float, float]:
    """Waits for that many rounds. Gives the rounds made, the CPU seconds and the peak MiB."""
    while True:
        time.sleep(0.5)
        if process.poll() is not None:
            raise SystemExit("the controller has ended")
        try:
            with urllib.request.urlopen(f"http://127.0.0.1:{port}/metrics") as reply:
                text = reply.read().decode()
        except OSError:
            continue
        if "scaleplan_errors_total" in text:
            raise SystemExit("a round has failed")
        made = float(re.findall(r"^scaleplan_round_seconds_count (.*)", text, re.M)[0])
        if made >= rounds:
            ticks = Path(f"/proc/{process.pid}/stat").read_text().split()[13:15]
            peak = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())
            return made, sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK"), int(peak[0]) / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("controller")
    add("--nodes", type=int, default=1000)
    add("--pods", type=int, default=30000)
    add("--rounds", type=int, default=200)
    add("--acting", action="store_true", help="turn on every step, which plans twice")
    add("--ray", type=Path, metavar="PROBLEM", help="also time Ray's scheduler on this problem")
    add("--ray-python", default="python3", metavar="PATH", help="a Python that has Ray")
    arguments = parser.parse_args()
    for item in make_items(random.Random(1), arguments.nodes, arguments.pods):
        streams[item["kind"]].append(event("ADDED", item))
    server = ThreadingHTTPServer(("127.0.0.1", 0), Server)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    cluster = {"server": f"http://127.0.0.1:{server.server_port}"}
    config = {
        "current-context": "c",
        "contexts": [{"name": "c", "context": {"cluster": "c"}}],
        "clusters": [{"name": "c", "cluster": cluster}],
    }
    with tempfile.NamedTemporaryFile("w") as file:
        print(json.dumps(config), file=file, flush=True)
        command = [arguments.controller, f"-kubeconfig={file.name}", "-interval=1ms", "-lease=1h"]
        command += [f"-metrics=127.0.0.1:{port}", "-probes=0"]
        command += ["-launch", "-remove", "-drain", "-steer"] * arguments.acting
        process = subprocess.Popen(command, stderr=subprocess.DEVNULL)
        try:
            last = sample(process, port, 1)
            for quarter in range(1, 5):
                now = sample(process, port, max(arguments.rounds * quarter // 4, int(last[0]) + 1))
                seconds = (now[1] - last[1]) / (now[0] - last[0])
                print(f"to round {now[0]:.0f}: {seconds:.2f} s of CPU each, peak {now[2]:.0f} MiB")
                last = now
        finally:
            process.kill()
    if arguments.ray:
        ray = Planners(Path(), 1, arguments.ray_python).ray(arguments.ray).seconds
        print(f"Ray needs {ray:.2f} s for {arguments.ray.stem}; a round, {seconds / ray:.2f} of it")


if __name__ == "__main__":
    main()
