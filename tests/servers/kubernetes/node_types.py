#!/usr/bin/env python3
"""Compares the node types of KubeRay's sample manifests with those that Ray derives.

node_types.py PATH/TO/scaleplan FOLDER

FOLDER holds the manifests and ray-node-types.json, which counts in pods and puts a slice's head
resource on every host.
"""

import json
import pathlib
import subprocess
import sys

NO_LIMIT = 2**31 - 1


def as_ray_has_it(node_type):
    hosts = node_type.get("hosts", 1)
    return {
        "resources": node_type["resources"] | node_type.get("replica_resources", {}),
        "min_workers": node_type["min"] * hosts,
        "max_workers": node_type.get("max", NO_LIMIT) * hosts,
    }


def main(program, folder):
    expected = json.loads((folder / "ray-node-types.json").read_text())
    assert expected.keys() == {path.name for path in folder.glob("*.yaml")}
    wrong = 0
    for name, wanted in expected.items():
        problem = json.loads(subprocess.check_output([program, "convert", folder / name]))
        found = {entry["name"]: as_ray_has_it(entry) for entry in problem["node_types"]}
        if found != wanted:
            print(f"{name}: {found}, not {wanted}")
            wrong += 1
        subprocess.run([program, "plan", folder / name], check=True, stdout=subprocess.DEVNULL)
    print(f"{len(expected) - wrong} of {len(expected)} manifests give Ray's node types")
    return bool(wrong)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], pathlib.Path(sys.argv[2])))
