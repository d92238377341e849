"""Short ways to write Kubernetes objects, and to ask the command line what they amount to."""

import json
import os
import pathlib
import subprocess
import tempfile

HOST = "kubernetes.io/hostname"
GPU = "nvidia.com/gpu"
REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
GI = 2**30
SMALL = {"name": "small", "resources": {"CPU": 4, "memory": "16Gi"}, "labels": {"size": "small"}}
POOLS = {"node_types": [SMALL]}


def container(limits=None, **requests):
    return {"name": "c", "resources": {"requests": requests, "limits": limits}}


def sidecar(**requests):
    return {**container(**requests), "restartPolicy": "Always"}


def thing(kind, name, spec=None, status=None, api="v1", **metadata):
    metadata["name"] = name
    return {"apiVersion": api, "kind": kind, "metadata": metadata, "spec": spec, "status": status}


def pod(name="p", on=None, owner=None, labels=None, metadata=None, status=None, **spec):
    spec = {"containers": [container(cpu=1)], "nodeName": on, **spec}
    kind, _, controller = (owner or "").partition("/")
    owners = [{"kind": kind, "name": controller, "controller": True}] if owner else None
    return thing("Pod", name, spec, status, labels=labels, ownerReferences=owners, **metadata or {})


def controller(kind, name, status=None, labels=None, template=None, **spec):
    template = {"metadata": {"labels": labels}, "spec": pod(**template or {})["spec"]}
    return thing(kind, name, {**spec, "template": template}, status, api="apps/v1")


def node(name="n", labels=SMALL["labels"], offers=None, ready="True", metadata=None, **spec):
    ready = ready if isinstance(ready, dict) else {"status": ready}
    status = {
        "allocatable": {"cpu": "3920m", "memory": "15Gi", "pods": "58", **(offers or {})},
        "conditions": [{"type": "Ready", **ready}] if ready["status"] else [],
    }
    return thing("Node", name, spec, status, labels=labels, **metadata or {})


def apart_from(app, key=HOST, **rule):
    rule = {"topologyKey": key, "labelSelector": {"matchLabels": {"app": app}}, **rule}
    return {"podAntiAffinity": {REQUIRED: [rule]}}


def run(command, *documents):
    """Each document is a file, but that the Kubernetes objects make one List."""
    items = [document for document in documents if "kind" in document]
    files = [{"apiVersion": "v1", "kind": "List", "items": items}]
    files += [document for document in documents if "kind" not in document]
    with tempfile.TemporaryDirectory() as folder:
        paths = [pathlib.Path(folder, f"{i}.json") for i in range(len(files))]
        for path, content in zip(paths, files):
            path.write_text(json.dumps(content, indent=1))
        words = [os.environ["SCALEPLAN"], *command.split(), *paths]
        return subprocess.run(words, capture_output=True, text=True)


def answer(command, *documents):
    done = run(command, *documents)
    assert done.returncode in (0, 1), done.stderr
    return json.loads(done.stdout)


def convert(*documents):
    """The problem, with each list as a map by id or name."""
    problem = answer("convert", *documents)
    return {
        key: {entry.get("id", entry.get("name")): entry for entry in problem.get(key, [])}
        for key in ("node_types", "nodes", "demands")
    }


def demand(*documents):
    (only,) = convert(POOLS, *documents)["demands"].values()
    return only


def plan(*documents):
    return answer("plan -o json", *documents)


def launches(*documents):
    return {launch["type"]: launch["count"] for launch in plan(*documents)["launch"]}


def warnings(*documents):
    found = answer("lint -o json", *documents)
    return [finding["message"] for finding in found if finding["code"] == "not-modelled"]
