"""The package as users call it."""

import copy
import dataclasses
import doctest
import json
import pickle
import re
from decimal import Decimal
from fractions import Fraction
from types import MappingProxyType

import pytest

import scaleplan
from scaleplan import Demand, Launch, Node, NodeType, Policy, Problem

SMALL = {
    "node_types": [{"name": "a10g", "price": 1.006, "resources": {"CPU": 4, "GPU": 1}}],
    "demands": [{"id": "embed", "count": 3, "resources": {"CPU": "500m", "GPU": 0.5}}],
}


def test_dicts_and_dataclasses_give_the_same_typed_plan():
    problem = Problem(
        [NodeType("a10g", MappingProxyType({"CPU": 4, "GPU": 1}), price=Decimal("1.006"))],
        demands=(Demand("embed", {"CPU": "500m", "GPU": Fraction(1, 2)}, count=3),),
    )
    plan = scaleplan.plan(problem)
    assert plan == scaleplan.plan(SMALL) == scaleplan.plan(problem.to_dict())
    assert plan.launch == [Launch("a10g", 2)] and plan.targets == {"a10g": 2}
    assert (plan.cost.launch, plan.cost.lower_bound, plan.cost.estimated) == (2.012, 2.012, False)
    assert sorted(each.devices["GPU"][0]["embed"] for each in plan.placements) == [1, 2]
    assert str(pickle.loads(pickle.dumps(plan))) == str(plan)


def test_it_agrees_with_the_command_line(cli, example):
    plan = scaleplan.plan(example)
    assert plan.to_json() == cli("plan", example, "-o", "json")
    assert plan.to_dict() == json.loads(plan.to_json())
    assert f"{plan}\n\n{scaleplan.status(example, plan)}" == cli("plan", example)
    assert scaleplan.load(example.read_bytes()).to_json() == cli("convert", example)
    assert scaleplan.plan(scaleplan.load(example).to_problem()) == plan


def test_later_inputs_and_options_change_the_problem(example):
    problem = scaleplan.load(
        example,
        {"node_types": [{"name": "t4", "price": 9}]},
        demands="GPU=1,count=7",
        floors=["CPU=1"],
        gangs=["GPU=1,count=2"],
        set=["policy.max_nodes=3"],
    )
    typed = problem.to_problem()
    assert problem.prices()["t4"] == 9 and typed.policy.max_nodes == 3
    assert (typed.demands[-1].count, len(typed.floors), len(typed.gangs)) == (7, 1, 1)


def described(schema, node):
    """The part of a schema that says something, past its lists, links and "or null"."""
    if "$ref" in node:
        return described(schema, schema["definitions"][node["$ref"].split("/")[-1]])
    inner = node.get("anyOf") or node.get("allOf") or [node.get("items")]
    return described(schema, inner[0]) if inner[0] else node


def check_fields(schema, node, record):
    properties = described(schema, node)["properties"]
    fields = {each.name.rstrip("_"): each for each in dataclasses.fields(record) if each.init}
    assert fields.keys() == properties.keys() - {"$schema"}
    for name, field in fields.items():
        if "child" in field.metadata:
            check_fields(schema, properties[name], field.metadata["child"])
        elif choices := described(schema, properties[name]).get("enum"):
            annotation = field.type.replace("Effort", str(scaleplan._problem.Effort))
            assert re.findall(r"'(\w+)'", annotation) == choices


@pytest.mark.parametrize("record", [Problem, scaleplan.Plan])
def test_the_dataclasses_have_the_librarys_fields(cli, record):
    schema = json.loads(cli("schema", record.__name__.lower()))
    check_fields(schema, schema, record)


def test_names_in_any_script_survive():
    name = 'узел "一" 🚀'
    plan = scaleplan.plan(Problem([NodeType(name, {name: 1})], demands=[Demand(name, {name: 1})]))
    assert plan.launch == [Launch(name, 1)] and plan.placements[0].demands == {name: 1}


@pytest.mark.parametrize(
    "change, says",
    [
        ({"demnds": []}, "demands"),
        ({"nodes": [Node("n", "a10")]}, "a10g"),
        ({"demands": [Demand(resources={"CPU": -1})]}, "demands[0].resources.CPU"),
        ({"demands": [Demand(resources={"CPU": float("nan")})]}, "demands[0].resources.CPU"),
        ({"policy": Policy(effort="quick")}, "policy.effort"),
        ({"revision": object()}, "is a object"),
        ({"revision": "a\0b"}, "u0000"),
    ],
)
def test_errors_carry_the_librarys_message(change, says):
    with pytest.raises(scaleplan.InvalidError) as raised:
        scaleplan.plan({**SMALL, **change})
    assert says in str(raised.value)


def test_other_faults_of_callers(tmp_path):
    with pytest.raises(OSError, match="absent.yaml"):
        scaleplan.load(tmp_path / "absent.yaml")
    with pytest.raises(scaleplan.InvalidError, match="NUL"):
        scaleplan.load("a\0b")
    with pytest.raises(scaleplan.InvalidError, match="clustre"):
        scaleplan.load(SMALL, clustre="a")
    with pytest.raises(scaleplan.InvalidError, match="effort"):
        scaleplan.plan(SMALL, effort="quick")
    with pytest.raises(scaleplan.InvalidError, match="time_limit_s"):
        scaleplan.plan(SMALL, time_limit_s=-1)
    with pytest.raises(TypeError, match="to_dict"):
        copy.deepcopy(scaleplan.load(SMALL))


def test_verify():
    plan = scaleplan.plan(SMALL)
    assert scaleplan.verify(SMALL, plan) == scaleplan.verify(SMALL, plan.to_dict()) == []
    short = {**plan.to_dict(), "launch": [Launch("a10g", 1)]}
    assert any("a10g" in finding.message for finding in scaleplan.verify(SMALL, short))


def test_lint(cli, manifests):
    path = manifests / "cluster-misspelt.yaml"
    findings = scaleplan.lint(path)
    assert findings and [dataclasses.asdict(each) for each in findings] == json.loads(
        cli("lint", path, "-o", "json")
    )


def test_patch(cli, manifests):
    files = [manifests / "cluster-live.yaml", manifests / "usage-full.yaml"]
    problem = scaleplan.load(*files, cluster="live")
    patch = scaleplan.patch(problem, scaleplan.plan(problem))
    assert patch.operations == json.loads(cli("plan", *files, "-o", "patch")) != []
    assert (patch.namespace, patch.name) == ("ml", "live") and patch.warnings
    with pytest.raises(scaleplan.InvalidError, match="RayCluster"):
        scaleplan.patch(SMALL, scaleplan.plan(SMALL))


def test_the_tracker_times_idle_nodes_across_a_restart(tmp_path):
    problem = scaleplan.load(
        Problem([NodeType("t", {"CPU": 1})], [Node("n", "t", idle_s=0)], policy=Policy(60))
    )
    tracker = scaleplan.Tracker()
    assert scaleplan.plan(tracker.observe(problem, 1000)).next_change_s == 60
    tracker.save(tmp_path / "state")
    for restored in (
        scaleplan.Tracker.load(tmp_path / "state"),
        scaleplan.Tracker(tracker.to_dict()),
    ):
        assert scaleplan.plan(restored.observe(problem, 1060)).terminate[0].node == "n"
    assert not scaleplan.plan(problem).terminate


def test_the_tracker_keeps_the_last_packing():
    problem = {
        "node_types": [{"name": "t", "resources": {"CPU": 2}}],
        "demands": [{"resources": {"CPU": 1}, "count": 4}],
    }
    tracker = scaleplan.Tracker()
    seen = tracker.observe(problem, 0)
    first = scaleplan.plan(seen)
    tracker.remember(seen, first)
    (placement,) = tracker.to_dict()["last_packing"]["placements"]
    assert (placement["type"], placement["count"]) == ("t", 2)
    assert scaleplan.plan(scaleplan.Tracker(tracker.to_dict()).observe(problem, 10)) == first


def test_the_manuals_examples(root, monkeypatch):
    monkeypatch.chdir(root)
    # A fence would otherwise be read as the end of the output above it.
    page = (root / "docs/python.md").read_text().replace("```", "")
    examples = doctest.DocTestParser().get_doctest(page, {}, "python.md", None, 0)
    result = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(examples)
    assert result.attempted > 10 and not result.failed
