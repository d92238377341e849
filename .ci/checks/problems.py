"""Plans the benchmark problems, and checks validity, settling and the cost targets.

usage: problems.py SCALEPLAN SHARED
"""

from __future__ import annotations

import csv
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import geometric_mean
from typing import Any

Record = dict[str, Any]

PROBLEMS = 15
# By effort, over all but the large problems: cost against the best known as a geometric mean and
# at worst, and cost against the plan's own bound as a geometric mean.
TARGETS = {"fast": (1.035, 1.08, None), "balanced": (1.000, 1.025, 1.02)}
LARGE_AT_BALANCED = {"large-t60-8k": 7457, "large-t60-1m": 932_000, "large-n5000-20k": 11_607}


def plan(program: str, problem: Path, effort: str, output: Path) -> Record:
    with output.open("w") as file:
        command = [program, "plan", str(problem), "--effort", effort, "-o", "json"]
        subprocess.run(command, stdout=file, check=True)
    return dict(json.loads(output.read_text()))


def applied(problem: Record, answer: Record) -> Record:
    ended = {entry["node"] for entry in answer["terminate"]}
    staying = [node for node in problem.get("nodes", []) if node["id"] not in ended]
    launched = [
        {"id": f"new-{launch['type']}-{index}", "type": launch["type"], "state": "pending"}
        for launch in answer["launch"]
        for index in range(launch["count"])
    ]
    return problem | {"nodes": staying + launched}


def faults(program: str, shared: Path, effort: str, scratch: Path) -> Iterator[str]:
    with (shared / "problems/baselines.tsv").open() as file:
        best_known = {r["problem"]: r["best_known"] for r in csv.DictReader(file, delimiter="\t")}
    paths = sorted((shared / "problems").glob("*.json"))
    if len(paths) != PROBLEMS:
        yield f"there are {len(paths)} problems, not {PROBLEMS}"
    over_best, over_bound = [], []
    checker = shared / "tools/check_plan.py"
    output, following = scratch / "plan.json", scratch / "next.json"
    for path in paths:
        name, answer = path.stem, plan(program, path, effort, output)
        print(f"{effort} {name}: ", end="", flush=True)
        if subprocess.run([sys.executable, checker, path, output]).returncode:
            yield f"{name}: check_plan.py refuses the plan"
        if answer["unmet"]:
            yield f"{name}: {len(answer['unmet'])} demands are unmet"
        following.write_text(json.dumps(applied(json.loads(path.read_text()), answer)))
        again = plan(program, following, effort, output)
        if again["launch"] or again["terminate"] or again["unmet"]:
            yield f"{name}: the plan does not settle"
        cost = answer["cost"]["launch"]
        if name not in LARGE_AT_BALANCED:
            over_best.append(cost / float(best_known[name]))
            over_bound.append(cost / answer["cost"]["lower_bound"])
        elif effort == "balanced" and cost > LARGE_AT_BALANCED[name]:
            yield f"{name}: costs {cost}, above the target of {LARGE_AT_BALANCED[name]}"

    names = ("mean cost / best known", "worst cost / best known", "mean cost / bound")
    figures = (geometric_mean(over_best), max(over_best), geometric_mean(over_bound))
    for name, figure, target in zip(names, figures, TARGETS[effort]):
        print(f"{effort} {name}: {figure:.4f}")
        if target and figure > target:
            yield f"{name} is {figure:.4f}, above the target of {target}"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        found = [
            f"{effort}: {fault}"
            for effort in TARGETS
            for fault in faults(sys.argv[1], Path(sys.argv[2]), effort, Path(folder))
        ]
    sys.exit("\n".join(found) or None)
