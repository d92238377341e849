#!/usr/bin/env python3
"""Counts what becomes of the workloads in folders of manifests.

    kubernetes_samples.py SCALEPLAN FOLDER...

Each file is planned with --queued, beside one large type that has every label that the file
selects. A workload is an object that holds containers, or is of a kind that makes Pods without.
Exits 1 if one is dropped in silence.
"""

import collections
import json
import pathlib
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from typing import Any

import yaml

MAKE_PODS = {"SparkApplication", "TrainJob", "Workflow", "PipelineRun", "TaskRun", "Prometheus"}
MAKE_NONE = {"PodTemplate", "ClusterTrainingRuntime", "TrainingRuntime", "Kustomization"}
OUTCOMES = ["planned", "held", "no replicas", "not-modelled", "refused", "silent"]


def maps(tree: Any) -> Iterator[dict[str, Any]]:
    if isinstance(tree, dict):
        yield tree
    if isinstance(tree, dict | list):
        for entry in tree.values() if isinstance(tree, dict) else tree:
            yield from maps(entry)


def is_workload(document: Any) -> bool:
    if not isinstance(document, dict) or document.get("kind") in MAKE_NONE | {None}:
        return False
    has_containers = any(isinstance(m.get("containers"), list) for m in maps(document.get("spec")))
    return has_containers or document["kind"] in MAKE_PODS


def large_type(documents: list[Any]) -> dict[str, Any]:
    labels = {"kubernetes.io/arch": "amd64", "topology.kubernetes.io/zone": "a"}
    labels |= {"topology.kubernetes.io/region": "r", "node.kubernetes.io/instance-type": "large"}
    for part in maps(documents):
        if isinstance(part.get("nodeSelector"), dict):
            labels |= {key: str(value) for key, value in part["nodeSelector"].items()}
    resources = {"CPU": 256, "memory": "4Ti", "GPU": 16, "TPU": 8, "ephemeral-storage": "8Ti"}
    return {"name": "large", "price": 1, "resources": resources, "labels": labels}


def names(workload: dict[str, Any]) -> list[str]:
    """Its own, and those of the objects that it wraps."""
    found = (part.get("metadata") or {} for part in maps(workload) if "apiVersion" in part)
    return [str(meta.get("name") or meta.get("generateName") or "unnamed") for meta in found]


def outcome(workload: dict[str, Any], plan: dict[str, Any] | None) -> str:
    if plan is None:
        return "refused"

    def is_in(value: Any) -> bool:
        return any(name in json.dumps(value) for name in names(workload))

    if is_in([w["message"] for w in plan["warnings"] if w["code"] == "not-modelled"]):
        return "not-modelled"
    if is_in([plan["placements"], plan["unmet"]]):
        return "planned"
    if is_in([w["message"] for w in plan["warnings"]]):
        return "held"
    if workload["kind"] == "DaemonSet":
        return "planned"
    return "no replicas" if (workload.get("spec") or {}).get("replicas") == 0 else "silent"


def plan_of(program: str, file: pathlib.Path, documents: list[Any]) -> dict[str, Any] | None:
    with tempfile.NamedTemporaryFile("w", suffix=".json") as types:
        json.dump({"node_types": [large_type(documents)]}, types)
        types.flush()
        options = ["--queued", "--layer", "kubernetes", "-o", "json"]
        done = subprocess.run([program, "plan", types.name, file, *options], capture_output=True)
    return None if done.returncode else dict(json.loads(done.stdout))


def main(program: str, *folders: str) -> int:
    print("| folder | " + " | ".join(OUTCOMES) + " |\n|---|" + "--:|" * len(OUTCOMES))
    silent = 0
    for folder in map(pathlib.Path, folders):
        tally: collections.Counter[str] = collections.Counter()
        for file in sorted(folder.rglob("*.y*ml")):
            try:
                documents = list(yaml.safe_load_all(file.read_text()))
            except yaml.YAMLError:
                print(f"not YAML: {file}", file=sys.stderr)
                continue
            workloads = [document for document in documents if is_workload(document)]
            plan = plan_of(program, file, documents) if workloads else None
            for workload in workloads:
                result = outcome(workload, plan)
                tally[result] += 1
                if result != "planned":
                    print(f"{result}: {workload['kind']} in {file}", file=sys.stderr)
        print(f"| {folder.name} | " + " | ".join(str(tally[each]) for each in OUTCOMES) + " |")
        silent += tally["silent"]
    return 1 if silent else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
