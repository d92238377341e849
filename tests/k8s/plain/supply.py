"""Short ways to write price lists, and to ask what they and Kubernetes objects amount to."""

import json
import os
import pathlib
import subprocess
import tempfile

POOL, INSTANCE = "karpenter.sh/nodepool", "node.kubernetes.io/instance-type"
ZONE, CAPACITY = "topology.kubernetes.io/zone", "karpenter.sh/capacity-type"
MI = 2**20


def run(command, *documents):
    """Text is a price list, a map without a kind a problem, and the rest make one List."""
    items = [each for each in documents if isinstance(each, dict) and "kind" in each]
    files = [{"apiVersion": "v1", "kind": "List", "items": items}]
    files += [each for each in documents if isinstance(each, str) or "kind" not in each]
    with tempfile.TemporaryDirectory() as folder:
        paths = []
        for number, content in enumerate(files):
            is_text = isinstance(content, str)
            paths.append(pathlib.Path(folder, f"{number}.{'csv' if is_text else 'json'}"))
            paths[-1].write_text(content if is_text else json.dumps(content, indent=1))
        words = [os.environ["SCALEPLAN"], *command.split(), *paths]
        return subprocess.run(words, capture_output=True, text=True)


def answer(command, *documents):
    done = run(command, *documents)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def convert(*documents, options=""):
    """The problem, with its types and nodes as maps."""
    problem = answer(f"convert {options}", *documents)
    problem["node_types"] = {each["name"]: each for each in problem["node_types"]}
    problem["nodes"] = {each["id"]: each for each in problem.get("nodes", [])}
    return problem


def plan(*documents, options=""):
    """The plan, with its launches as a map, the Nodes that go, and its warnings by code."""
    found = answer(f"plan -o json {options}", *documents)
    found["launch"] = {each["type"]: each["count"] for each in found["launch"]}
    found["gone"] = sorted(each["node"] for each in found["terminate"] + found["drain"])
    for code in ("assumed", "not-modelled"):
        said = [f"{w['message']} {w['hint']}" for w in found["warnings"] if w["code"] == code]
        found[code] = "\n".join(said)
    return found


def priced(price):
    return {"annotations": {"scaleplan/price": str(price)}}
