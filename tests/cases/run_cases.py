#!/usr/bin/env python3
"""Runs case files against the command line, prints each case that fails, and exits 1 if any did.

    run_cases.py PATH/TO/scaleplan CASES.yaml...

A case gives its input as `problem`, `text`, or `files` (beside the case file) with further `args`.
The plan of a `problem` must also pass `scaleplan verify`, and must settle. Needs PyYAML.
"""

import collections
import copy
import json
import pathlib
import subprocess
import sys
import tempfile

import yaml


def run(*command):
    return subprocess.run(
        [str(word) for word in command], capture_output=True, text=True, timeout=30
    )


def saved(folder, name, content):
    path = pathlib.Path(folder, name)
    path.write_text(content if isinstance(content, str) else json.dumps(content))
    return path


def launches(plan):
    return {entry["type"]: entry["count"] for entry in plan["launch"]}


def plan_faults(case, plan):
    if "cost" in case:
        if abs(plan["cost"]["launch"] - case["cost"]) > 1e-6:
            yield f"launches {launches(plan)} for {plan['cost']['launch']}, not for {case['cost']}"
    elif launches(plan) != case.get("launch", {}):
        yield f"launches {launches(plan)}, not {case.get('launch', {})}"
    for key in ("terminate", "drain"):
        got, want = sorted(entry["node"] for entry in plan.get(key, [])), case.get(key, [])
        if len(got) != want if isinstance(want, int) else got != sorted(want):
            yield f"{key} is {got}, not {want}"
    unmet, wanted = (
        {u["id"]: [u["reason"], u.get("count")] for u in plan["unmet"]},
        case.get("unmet", {}),
    )
    if isinstance(wanted, int):
        if sum(u["count"] for u in plan["unmet"]) != wanted:
            yield f"unmet is {unmet}, not {wanted} in all"
    elif isinstance(wanted, list):  # reasons alone, where the ids are the adapter's to choose
        if sorted(reason for reason, _ in unmet.values()) != sorted(wanted):
            yield f"unmet is {unmet}, not {wanted}"
    elif unmet.keys() != wanted.keys() or any(
        want not in (unmet[k], unmet[k][0]) for k, want in wanted.items()
    ):
        yield f"unmet is {unmet}, not {wanted}"
    words = " ".join(f"{u.get('message')} {u.get('hint')}" for u in plan["unmet"])
    yield from (
        f"does not say {word!r}: {words}" for word in case.get("says", []) if word not in words
    )
    warned = {w["code"] for w in plan.get("warnings", [])}
    yield from (f"does not warn of {code}" for code in case.get("warns", []) if code not in warned)
    for key in ("kept", "not_drained"):
        reasons = {entry["node"]: entry["reason"] for entry in plan.get(key, [])}
        yield from (
            f"{node} is {key} as {reasons.get(node)}, not {why}"
            for node, why in case.get(key, {}).items()
            if reasons.get(node) != why
        )
    for path, want in case.get("fields", {}).items():
        got = plan
        for key in path.split("."):
            got = got.get(key) if isinstance(got, dict) else None
        if got != want and not (isinstance(got, float) and abs(got - want) < 1e-6):
            yield f"{path} is {got!r}, not {want!r}"


def applied(problem, plan):
    """The problem once the plan's nodes are ordered and its terminations done."""
    after, ended = copy.deepcopy(problem), {entry["node"] for entry in plan["terminate"]}
    after["nodes"] = [n for n in after.get("nodes", []) if n["id"] not in ended]
    for t in after["node_types"]:
        count, hosts = launches(plan).get(t["name"], 0), t.get("hosts", 1)
        if "available" in t:
            t["available"] -= count
        if "ordered" in t:
            t["ordered"] += count
        for i in range(count * hosts):
            replica = {"replica": f"new-{t['name']}-{i // hosts}"} if hosts > 1 else {}
            after["nodes"].append(
                {"id": f"new-{t['name']}-{i}", "type": t["name"], "state": "pending", **replica}
                | {"labels": {"kubernetes.io/hostname": f"new-{i}"}}
            )
    return after


def manifest_faults(program, case, files):
    if "types" in case:
        types = {
            t["name"]: t for t in json.loads(run(program, "convert", *files).stdout)["node_types"]
        }
        for name, want in case["types"].items():
            got = collections.ChainMap(
                types[name], types[name]["resources"], {"min": 0, "hosts": 1}
            )
            yield from (
                f"{name}.{k} is {got.get(k)!r}, not {v!r}"
                for k, v in want.items()
                if got.get(k) != v
            )
    if "lint" in case:
        found = json.loads(run(program, "lint", *files, "-o", "json").stdout)
        codes = {f["code"] for f in found}
        yield from (f"lint does not find {code}" for code in case["lint"] if code not in codes)
        if not case["lint"]:
            yield from (f"lint finds {f['code']}" for f in found if f["severity"] == "error")


def faults(program, case, beside, folder):
    if "files" in case:
        files = [beside / name for name in case["files"]]
    else:
        files = [saved(folder, "problem.json", case.get("problem", case.get("text")))]
    command = case.get("command", ["plan", "-o", "json"])
    done = run(program, *command, *files, *case.get("args", []))
    if "refused" in case:
        if done.returncode != 2 or done.stdout or not done.stderr:
            yield f"exit status {done.returncode}, not a refusal"
        yield from (
            f"the error does not say {word!r}: {done.stderr}"
            for word in case["refused"]
            if word not in done.stderr
        )
        return
    if done.returncode != case.get("status", 0):
        yield f"exit status {done.returncode}: {done.stderr}"
        return
    yield from (
        f"does not mention {word!r}" for word in case.get("mentions", []) if word not in done.stdout
    )
    yield from (f"says {word!r}" for word in case.get("never", []) if word in done.stdout)
    if "never_in_silence" in case:
        plan = json.loads(done.stdout)
        if not plan["warnings"] and round(plan["cost"]["launch"], 6) in case["never_in_silence"]:
            yield f"launches for {plan['cost']['launch']}, with no warning"
    if "command" in case:
        return
    plan = json.loads(done.stdout)
    yield from plan_faults(case, plan)
    yield from manifest_faults(program, case, files)
    if "problem" in case:
        if run(program, "verify", files[0], saved(folder, "plan.json", plan)).returncode:
            yield "verify rejects the plan"
        if (
            not {"max_launch", "max_terminate", "consolidate"}
            & case["problem"].get("policy", {}).keys()
        ):
            again = json.loads(
                run(
                    program,
                    "plan",
                    saved(folder, "next.json", applied(case["problem"], plan)),
                    "-o",
                    "json",
                ).stdout
            )
            if again["launch"] or again["terminate"]:
                yield f"does not settle: then {again['launch']} and {again['terminate']}"


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    passed = failed = 0
    for path in map(pathlib.Path, sys.argv[2:]):
        for name, case in yaml.safe_load(path.read_text()).items():
            with tempfile.TemporaryDirectory() as folder:
                try:
                    found = list(faults(sys.argv[1], case, path.parent, folder))
                except (ValueError, KeyError, subprocess.TimeoutExpired) as error:
                    found = [repr(error)]
            if found:
                print(f"{path.name}: {name}: " + "; ".join(found).strip())
            passed, failed = passed + (not found), failed + bool(found)
    print(f"{passed} passed, {failed} failed")
    sys.exit(bool(failed))
