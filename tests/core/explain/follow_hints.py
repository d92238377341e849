"""Plans seeded random problems, checks each reason, and does what each hint with a figure says.

usage: follow_hints.py SCALEPLAN [SEEDS]
"""

import collections
import copy
import json
import random
import re
import subprocess
import sys

GIB = 1 << 30
NAMED_AMOUNT = r"\w+ [\d.]+(?:Gi|Mi|G)?"


def maybe(rng, chance, **fields):
    return fields if rng.random() < chance else {}


def random_type(rng, index):
    resources = {"CPU": rng.choice((2, 4, 8, 16)), "memory": rng.randrange(4, 64) * GIB}
    record = {"name": f"t{index}", "price": rng.randrange(1, 40) / 8, "resources": resources}
    if rng.random() < 0.5:
        resources["GPU"] = rng.choice((1, 2, 4))
        record["accelerator_type"] = rng.choice("AB")
    record |= maybe(rng, 0.7, labels={"zone": rng.choice("xy"), "size": str(rng.randrange(4))})
    record |= maybe(rng, 0.15, taints=[{"key": "team", "value": rng.choice("pq")}])
    record |= maybe(rng, 0.15, hosts=rng.choice((2, 3)))
    record |= maybe(rng, 0.7, max=rng.randrange(4))
    record |= maybe(rng, 0.15, available=rng.randrange(3))
    return record | maybe(rng, 0.1, min=min(2, record.get("max", 2)))


def random_node(rng, index, kind):
    node = {"id": f"n{index}", "type": kind["name"]}
    node |= maybe(rng, 0.2, state=rng.choice(("pending", "draining", "failed")))
    node |= maybe(rng, 0.15, labels={"zone": rng.choice("xyz")})
    if node.get("state") == "pending":
        return node
    return node | rng.choice(({"idle_s": 5}, {"used": {"CPU": rng.choice((1, 2))}}))


def random_demand(rng, name):
    resources = {"CPU": rng.choice((0.5, 1, 2, 3, 6, 12))}
    resources |= maybe(rng, 0.4, memory=rng.randrange(1, 48 * GIB))
    resources |= maybe(rng, 0.3, GPU=rng.choice((0.3, 0.6, 1, 2)))
    resources |= maybe(rng, 0.02, licence=1)
    conditions = (
        {"zone": rng.choice("xyz")},
        {"zone": {"not": ["x"]}},
        {"zone": {"exists": rng.random() < 0.5}},
        {"size": {rng.choice(("gt", "lt")): 1}},
    )
    return (
        {"id": name, "count": rng.randrange(1, 7), "resources": resources}
        | maybe(rng, 0.1, accelerator_type=rng.sample("ABC", rng.choice((1, 2))))
        | maybe(rng, 0.25, selector=rng.sample(conditions, rng.choice((1, 2))))
        | maybe(rng, 0.3, tolerations=[{"key": "team"} | maybe(rng, 0.5, value="p")])
        | maybe(rng, 0.15, max_per_node=rng.choice((1, 2)))
    )


def random_gang(rng, name):
    return {
        "id": name,
        "priority": rng.randrange(2),
        "strategy": rng.choice(("PACK", "SPREAD", "STRICT_PACK", "STRICT_SPREAD")),
        "bundles": [random_demand(rng, f"{name}.{b}") for b in range(rng.choice((1, 1, 2)))],
    } | maybe(rng, 0.3, within=rng.choice(("replica", "zone")))


def random_problem(rng):
    """Some have more types than one word of a set holds."""
    types = [random_type(rng, i) for i in range(rng.choice((1, 2, 2, 3, 4, 4, 150)))]
    single = [kind for kind in types if "hosts" not in kind]
    limits = maybe(rng, 0.5, CPU=rng.randrange(40)) | maybe(rng, 0.5, GPU=rng.randrange(6))
    return {
        "policy": {"effort": "balanced"}
        | maybe(rng, 0.25, max_nodes=rng.randrange(7))
        | maybe(rng, 0.2, max_price=rng.randrange(20))
        | maybe(rng, 0.25, limits=limits),
        "node_types": types,
        "nodes": [
            random_node(rng, i, rng.choice(single)) for i in range(rng.randrange(4)) if single
        ],
        "demands": [
            random_demand(rng, f"d{i}") | {"priority": rng.randrange(2)}
            for i in range(rng.randrange(4))
        ],
        "gangs": [random_gang(rng, f"g{i}") for i in range(rng.choice((0, 0, 1, 2)))],
        "floors": [random_demand(rng, "f")] if rng.random() < 0.15 else [],
    }


def meets(value, test):
    if isinstance(test, str):
        return value == test
    ((operator, operand),) = test.items()
    if operator in ("gt", "lt"):
        return value is not None and (
            int(value) > operand if operator == "gt" else int(value) < operand
        )
    return value not in operand if operator == "not" else (value is not None) == operand


def admits(host, demand):
    labels, own = host.get("labels", {}), host.get("accelerator_type")
    return (
        own in demand.get("accelerator_type", [own])
        and demand["resources"].keys() <= host["resources"].keys()
        and any(
            all(meets(labels.get(key), test) for key, test in term.items())
            for term in demand.get("selector", [{}])
        )
        and all(
            any(
                t.get("value", taint["value"]) == taint["value"]
                for t in demand.get("tolerations", [])
            )
            for taint in host.get("taints", [])
        )
    )


def expected_reason(problem, plan, demand):
    """The format's table of reasons, read node by node."""
    types = {kind["name"]: kind for kind in problem["node_types"]}
    hosts = list(types.values())
    for node in problem["nodes"]:
        labels = types[node["type"]].get("labels", {}) | node.get("labels", {})
        hosts.append(types[node["type"]] | {"labels": labels, "name": None})
    needs = demand["resources"].items()
    if any(all(name not in host["resources"] for host in hosts) for name, _ in needs):
        return "unknown_resource"
    matching = [host for host in hosts if admits(host, demand)]
    holding = [h for h in matching if all(h["resources"][name] >= need for name, need in needs)]
    if not holding:
        return "too_large" if matching else "no_match"
    launched = {entry["type"]: entry["count"] for entry in plan["launch"]}
    sold_out = any(h["name"] and h.get("available") == launched.get(h["name"], 0) for h in holding)
    return "unavailable" if sold_out else "at_limit"


def followed(problem, hint):
    """The problem with every figure of the hint put in; None if it has none."""
    changed = copy.deepcopy(problem)
    types = {kind["name"]: kind for kind in changed["node_types"]}
    for field, name, figure in re.findall(r"the (max|hosts) of (\w+) to (\d+)", hint):
        types[name][field] = int(figure)
    for name, figure in re.findall(r"until (\w+) has (\d+) available", hint):
        types[name]["available"] = int(figure)
    for field, figure in re.findall(r"(max_nodes|max_price) to (\d+(?:\.\d+)?)", hint):
        changed["policy"][field] = json.loads(figure)
    for name, figure in re.findall(r"limits\.(\w+) to (\d+)", hint):
        changed["policy"]["limits"][name] = int(figure)
    for name, sizes in re.findall(rf"Raise (t\d+) to ((?:{NAMED_AMOUNT}(?:, | and )?)+)", hint):
        sized = (amount.split() for amount in re.findall(NAMED_AMOUNT, sizes))
        types[name]["resources"] |= {resource: figure.rstrip(".") for resource, figure in sized}
    for name, figure in re.findall(r"max_per_node of (\S+) to (\d+)", hint):
        gang = next(g for g in changed["gangs"] if name.startswith(g["id"]))
        next(b for b in gang["bundles"] if b["id"] == name)["max_per_node"] = int(figure)
    for kind in types.values():
        for node in changed["nodes"]:
            if node["type"] == kind["name"] and "hosts" in kind:
                node["replica"] = node["id"]
    return None if changed == problem else changed


def planned(program, problem):
    command = [program, "plan", "-", "-o", "json"]
    done = subprocess.run(command, input=json.dumps(problem), capture_output=True, text=True)
    assert done.returncode == 0, f"{done.stderr}{json.dumps(problem)}"
    return json.loads(done.stdout)


def faults(program, problem, seen):
    plan = planned(program, problem)
    plain = {demand["id"]: demand for demand in problem["demands"] + problem["floors"]}
    gangs = {gang["id"]: gang for gang in problem["gangs"]}
    for entry in plan["unmet"]:
        name, reason, hint = entry["id"], entry["reason"], entry["hint"]
        if not entry["message"].endswith(".") or not hint.endswith((".", "?")):
            yield f"{entry} is not in whole sentences"
        if name in plain and reason != expected_reason(problem, plan, plain[name]):
            yield f"{entry} should be {expected_reason(problem, plan, plain[name])}"
        changed = followed(problem, hint)
        # Other fixes for these two reasons come in words.
        if not changed or reason in ("unknown_resource", "no_match"):
            continue
        after = {e["id"]: e for e in planned(program, changed)["unmet"]}.get(name)
        # A size is promised to be enough for work that has no rival for the new nodes.
        alone = len(plain) + len(gangs) == len(plan["unmet"]) == 1
        simple = name in plain or len(gangs.get(name, {}).get("bundles", [])) == 1
        if reason == "too_large" and not (alone and simple):
            met = not after or after["reason"] != "too_large" or not simple
        else:
            met = not after or "fits no type" in entry["message"]
        seen[reason] += 1
        if not met:
            yield f"following {entry} leaves {after}"


def faults_at_scale(program):
    """Past every ration on detail, and with nodes that all differ, reasons are still right."""
    rng = random.Random(0)
    types = [random_type(rng, index) | {"max": 0, "min": 0} for index in range(400)]
    nodes = [
        {
            "id": f"n{index}",
            "type": kind["name"],
            "labels": {"size": str(index)},
            "replica": str(index),
            "used": kind["resources"],
        }
        for index, kind in enumerate(rng.choices(types, k=2000))
    ]
    demands = [random_demand(rng, f"d{index}") for index in range(20000)]
    for demand in demands:
        demand["resources"] |= {"CPU": rng.randrange(1, 1800) / 100} | maybe(
            rng, 0.1, **{f"{demand['id']}-token": 1}
        )
    problem = {
        "policy": {"effort": "fast"},
        "node_types": types,
        "nodes": nodes,
        "demands": demands,
    }
    plan = planned(program, problem)
    reasons = {entry["id"]: entry["reason"] for entry in plan["unmet"]}
    for demand in demands[::200]:
        if reasons[demand["id"]] != (expected := expected_reason(problem, plan, demand)):
            yield f"{demand} is {reasons[demand['id']]}, and should be {expected}"


def main(program, seeds="250"):
    seen, failed = collections.Counter(), 0
    for seed in range(int(seeds)):
        problem = random_problem(random.Random(seed))
        for fault in faults(program, problem, seen):
            print(f"seed {seed}: {fault}\n{json.dumps(problem)}")
            failed += 1
    for fault in faults_at_scale(program):
        print(f"at scale: {fault}")
        failed += 1
    print(f"followed {dict(seen)}; {failed} faults")
    assert all(seen[reason] >= 10 for reason in ("too_large", "unavailable", "at_limit"))
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
