"""scaleplan.sim, on runs whose bills follow from arithmetic."""

import json
import math

import pytest

import scaleplan
from scaleplan import Demand, Gang, sim

# A node costs 1 a second.
CLUSTER = {
    "policy": {"idle_timeout_s": 30},
    "node_types": [{"name": "cpu", "price": 3600, "resources": {"CPU": 4}}],
}
TRACE = b"submit_s,duration_s,CPU,count\n0,100,2,3\n500,40,4,1\n"
TIMING = {"boot_s": 60, "interval_s": 10}


def test_a_whole_run_agrees_with_the_command_line(cli, tmp_path):
    (tmp_path / "cluster.json").write_text(json.dumps(CLUSTER))
    (tmp_path / "trace.csv").write_bytes(TRACE)
    files = tmp_path / "cluster.json", tmp_path / "trace.csv"
    summary = sim.simulate(*files, **TIMING).summary()
    assert summary["cost"] == pytest.approx(2 * (60 + 100 + 30) + (60 + 40 + 30))
    options = "--boot-s", 60, "--interval-s", 10, "-o", "json"
    assert summary == json.loads(cli("simulate", *files, *options))


def test_the_caller_owns_the_clock():
    events = []
    run = sim.Simulation(CLUSTER, observer=events.append, **TIMING)
    run.submit(Demand("job", {"CPU": 4}))
    run.advance(75)
    assert run.now_s == 75
    assert [(each.kind, each.time_s, each.job) for each in events] == [
        ("launched", 0, None),
        ("ready", 60, None),
        ("started", 60, "job"),
    ]
    run.finish("job")
    run.submit(Gang("pair", [Demand(resources={"CPU": 4}, count=2)]), 1000, 10)
    run.submit({"id": "also", "bundles": [{"resources": {"CPU": 4}}]}, 2000, 10)
    run.advance()
    assert run.next_s == math.inf and events[-1].kind == "terminated"
    assert run.summary()["launches"] == 4


def test_a_stock_out_delays_work():
    run = sim.Simulation(CLUSTER, **TIMING)
    run.stock_out("cpu", 0, 1000)
    run.submit({"resources": {"CPU": 1}}, 0, 1)
    run.advance()
    assert run.summary()["wait_s"]["mean"] >= 1060


def test_a_planner_in_python():
    def wasteful(problem):
        wanted = problem.get("demands") and not problem.get("nodes")
        return {"launch": [{"type": "cpu", "count": 5}] if wanted else []}

    ours = sim.simulate(CLUSTER, TRACE, name="built in", **TIMING)
    same = sim.simulate(CLUSTER, TRACE, scaleplan.plan, name="same", **TIMING)
    other = sim.simulate(CLUSTER, TRACE, wasteful, name="wasteful", placer="first-fit", **TIMING)
    assert same.summary()["cost"] == ours.summary()["cost"]
    assert (other.summary()["launches"], other.summary()["unfinished"]) == (5, 0)
    assert "wasteful" in sim.compare([ours, other]) and "wasteful" in sim.report([ours, other])
    assert ours.report().lower().startswith("<!doctype html>")


@pytest.mark.parametrize("callback", ["planner", "observer"])
@pytest.mark.parametrize("failure", [KeyError, KeyboardInterrupt])
def test_a_callbacks_exception_reaches_the_caller(callback, failure):
    def fail(_):
        raise failure

    with pytest.raises(failure):
        sim.simulate(CLUSTER, TRACE, **{callback: fail})


def test_misuse(tmp_path):
    with pytest.raises(scaleplan.InvalidError, match="boot_s"):
        sim.Simulation(CLUSTER, boot=1)
    with pytest.raises(scaleplan.FileError, match="absent.csv"):
        sim.simulate(CLUSTER, tmp_path / "absent.csv")
    with pytest.raises(scaleplan.InvalidError, match="lunch"):
        sim.simulate(CLUSTER, TRACE, lambda problem: {"lunch": []})
    run = sim.Simulation(CLUSTER, observer=lambda event: run.advance())
    run.read_trace(TRACE)
    with pytest.raises(RuntimeError, match="callback"):
        run.advance()
