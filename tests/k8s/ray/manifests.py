"""Small manifests for the tests beside this file."""

import json

import support

EXAMPLES = support.ROOT / "docs/examples/ray"


def template(limits=None, requests=None, **pod):
    resources = {"limits": {"cpu": 4} if limits is None else limits, "requests": requests or {}}
    return {"spec": {"containers": [{"name": "ray", "resources": resources}], **pod}}


def group(name="w", limits=None, requests=None, pod=None, **fields):
    return {"groupName": name, "template": template(limits, requests, **(pod or {})), **fields}


def cluster_spec(*groups, **fields):
    head = {"rayStartParams": {"num-cpus": "0"}, "template": template()}
    return {
        "enableInTreeAutoscaling": True,
        "headGroupSpec": head,
        "workerGroupSpecs": list(groups) or [group()],
        **fields,
    }


def resource(kind, name, spec, status=None, **metadata):
    metadata = {"name": name, "namespace": "ml", **metadata}
    made = {"apiVersion": "ray.io/v1", "kind": kind, "metadata": metadata, "spec": spec}
    return made | ({"status": status} if status else {})


def cluster(*groups, name="c", metadata=None, **fields):
    return resource("RayCluster", name, cluster_spec(*groups, **fields), **(metadata or {}))


def pod(name, group="w", status=None, owner="c", labels=None, **metadata):
    role = "head" if group == "headgroup" else "worker"
    own = {"ray.io/cluster": owner, "ray.io/node-type": role, "ray.io/group": group}
    metadata = {"name": name, "namespace": "ml", "labels": own | (labels or {}), **metadata}
    return {"kind": "Pod", "metadata": metadata, "status": status or {"phase": "Running"}}


def counts(entries):
    return {entry["type"]: entry["count"] for entry in entries}


def codes(findings):
    return [finding["code"] for finding in findings]


class Case(support.Case):
    def listed(self, *items, name="list.json"):
        return self.save({"apiVersion": "v1", "items": items, "kind": "List"}, name)

    def lint(self, *words):
        done = self.call("lint", "-o", "json", *words)
        found = json.loads(done.stdout)
        self.assertEqual(done.returncode, any(entry["severity"] == "error" for entry in found))
        return found

    def types(self, *items):
        return {entry["name"]: entry for entry in self.convert(self.listed(*items))["node_types"]}

    def nodes(self, *words):
        return {entry["id"]: entry for entry in self.convert(*words)["nodes"]}
