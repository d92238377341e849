"""Stands in for a kubelet: runs the Ray container of each Pod as a process on this machine, with
the command and the environment that KubeRay's operator gave it."""

import base64
import os
import re
import signal
import subprocess
import threading
from contextlib import contextmanager, suppress
from pathlib import Path

from api import Api
from kuberay import set_phase
from live import EXAMPLES, NODE_OPTIONS

PODS = "/api/v1/namespaces/default/pods"
# All that changes, since the Pods share one loopback and have no image.
REWRITES = {
    r"[\w.-]+\.svc\.cluster\.local": "127.0.0.1",
    r"--(dashboard-host|dashboard-agent-listen-port|metrics-export-port)=\S+": "",
    r"ulimit -n \S+;": "",
    r"ray start ": f"python {Path(__file__).with_name('start_node.py')} {NODE_OPTIONS} ",
    r"--head ": "--head --include-dashboard=false --disable-usage-stats ",
    r"/etc/scaleplan": str(EXAMPLES),
}


def as_in_the_pod(text, environment=()):
    text = re.sub(r"\$\((\w+)\)", lambda m: dict(environment).get(m[1], m[0]), text)
    for pattern, replacement in REWRITES.items():
        text = re.sub(pattern, replacement, text)
    return text


def process_of(pod, container):
    """Its command and its own environment."""
    environment = {}
    for variable in container.get("env", ()):
        if secret := variable.get("valueFrom", {}).get("secretKeyRef"):
            data = Api().get(f"/api/v1/namespaces/default/secrets/{secret['name']}")["data"]
            value = base64.b64decode(data[secret["key"]]).decode()
        elif "valueFrom" in variable:
            value, path = pod, variable["valueFrom"]["fieldRef"]["fieldPath"]
            for key in re.findall(r"[^']+(?='\])|\w+", path):  # as in metadata.labels['a.b/c']
                value = value.get(key, "")
        else:
            value = as_in_the_pod(variable.get("value", ""), environment)
        environment[variable["name"]] = value
    words = [*container["command"], *container["args"]]
    return [as_in_the_pod(word, environment) for word in words], environment


def _is_resized(pod):
    statuses = {each["name"]: each for each in pod["status"]["containerStatuses"]}
    container = pod["spec"]["containers"][0]
    return container["resources"] != statuses[container["name"]]["resources"]


class Kubelet:
    def __init__(self, api):
        self._api = api
        self._processes = {}
        self._lock = threading.Lock()
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._stopping.set()
        self._thread.join()
        for name in list(self._processes):
            self._end(name)

    @contextmanager
    def paused(self):
        """New Pods stay pending."""
        with self._lock:
            yield

    def _run(self):
        while not self._stopping.wait(0.5):
            with self._lock:
                self._synchronise()

    def _synchronise(self):
        pods = {pod["metadata"]["name"]: pod for pod in self._api.get(PODS)["items"]}
        for name in self._processes.keys() - pods.keys():
            self._end(name)
        for name, pod in pods.items():
            if name not in self._processes:
                command, environment = process_of(pod, pod["spec"]["containers"][0])
                self._processes[name] = subprocess.Popen(
                    command, env={**os.environ, **environment}, start_new_session=True
                )
            phase = "Running" if self._processes[name].poll() is None else "Failed"
            if phase != pod["status"]["phase"] or _is_resized(pod):
                set_phase(self._api, pod, phase)

    def _end(self, name):
        process = self._processes.pop(name)
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
