"""Keywords take Python's own forms, as well as the command line's text."""

import io

import pytest

import scaleplan
from scaleplan import Demand, Gang, Workload, load, sim

PRICES = b"name,arch,cpu,price\nsmall,amd64,4,1\nbig,amd64,16,5\narm,arm64,4,0.5\n"


@pytest.mark.parametrize(
    ("keywords", "as_text"),
    [
        ({"demands": [Demand("訓練", {"CPU": 1}, 3)]}, {"demands": "id=訓練,CPU=1,count=3"}),
        ({"demands": Demand("😀", {"CPU": 1})}, {"demands": "id=😀,CPU=1"}),
        ({"floors": {"resources": {"CPU": 1}}}, {"floors": "CPU=1"}),
        ({"gangs": [Gang("g", [Demand(resources={"CPU": 1})])]}, {"gangs": "id=g;CPU=1"}),
        ({"set": {"max_nodes": 0, "limits": {"CPU": 8}}}, {"set": ["max_nodes=0", "limits.CPU=8"]}),
        ({"effort": "fast", "scheduler": "blind"}, {"set": ["effort=fast", "scheduler=blind"]}),
        ({"where": {"arch": "amd64", "name": "s*"}}, {"where": "arch=amd64,name=s*"}),
        ({"reserve": {"CPU": 0.5}, "where": None}, {"reserve": "CPU=500m"}),
    ],
)
def test_load(keywords, as_text):
    assert load(PRICES, **keywords).to_dict() == load(PRICES, **as_text).to_dict()
    assert load(PRICES, **keywords).to_dict() != load(PRICES).to_dict()


def test_a_loaded_problem_can_be_added_to():
    plan = scaleplan.plan(load(load(PRICES), demands="CPU=5"))
    assert plan.launch == [scaleplan.Launch("big", 1)]


@pytest.mark.parametrize(
    ("source", "advice"),
    [(PRICES.decode(), "text.encode"), (io.BytesIO(PRICES), "is a BytesIO"), ([], "is a list")],
)
def test_what_is_no_source(source, advice):
    with pytest.raises(scaleplan.InvalidError, match=advice):
        load(source)


def test_settings():
    problem = {"node_types": [{"name": "g", "resources": {"GPU": 1}, "accelerator_type": "L4"}]}
    trace = b"submit_s,duration_s,GPU,accelerator_type\n0,10,1,P100"
    run = sim.simulate(problem, trace, rename_accelerators={"P100": "L4"}, boot_s=None)
    assert (run.summary()["finished"], run.summary()["wait_s"]["mean"]) == (1, 60)
    assert "run 2" in sim.compare([run, sim.Simulation(problem)])


@pytest.mark.parametrize(("movable", "moves"), [(True, 1), (False, 0)])
def test_a_workload_says_whether_it_may_move(movable, moves):
    run = sim.Simulation(load(PRICES, set={"consolidate.max_nodes": 1}))
    run.submit(Demand("large", {"CPU": 12}), 0, 100)
    run.submit(Workload("small", {"CPU": 1}, movable=movable), 0, 9000)
    run.advance()
    assert run.summary()["moves"] == moves
