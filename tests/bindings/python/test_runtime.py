"""Threads, signals and memory."""

import ctypes
import gc
import random
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import scaleplan


@pytest.fixture(scope="module")
def hard():
    rng = random.Random(1)
    names = ("CPU", "memory", "disk", "network")

    def amounts(least, most):
        return {name: rng.randint(least, most) for name in names}

    types = [{"name": f"t{n}", "resources": amounts(300, 1000)} for n in range(20)]
    for each in types:
        each["price"] = sum(each["resources"].values()) * rng.randint(90, 110) / 10**5
    demands = [{"resources": amounts(10, 200), "count": rng.randint(1, 5)} for _ in range(150)]
    return scaleplan.load({"node_types": types, "demands": demands})


def searches():
    return [thread for thread in threading.enumerate() if thread.name == "scaleplan"]


def test_threads_share_a_problem_and_agree(example):
    problem = scaleplan.load(example)
    with ThreadPoolExecutor(8) as pool:
        plans = list(pool.map(scaleplan.plan, [problem, example] * 32))
    assert len({plan.to_json() for plan in plans}) == 1


def test_two_searches_are_under_way_at_once(hard):
    both = threading.Barrier(2, timeout=60)

    def search(_):
        calls = []

        def progress(cost, bound):
            if not calls:
                both.wait()
            calls.append((cost, bound))

        scaleplan.plan(hard, effort="fast", progress=progress)
        return calls

    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(search, range(2))
    assert first == second and all(bound <= cost for cost, bound in first)


def test_ctrl_c_stops_a_search(hard, monkeypatch):
    """The signal comes from this test's own Python thread, which runs only if the search has let
    go of the interpreter's lock."""
    started, ended = threading.Event(), []
    run = scaleplan._solve._Search._run
    monkeypatch.setattr(
        scaleplan._solve._Search,
        "_run",
        lambda self: (started.set(), run(self), ended.append(self)),
    )

    def interrupt():
        started.wait()
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=interrupt).start()
    with pytest.raises(KeyboardInterrupt):
        scaleplan.plan(hard, effort="thorough")
    signal.signal(signal.SIGINT, before)
    for thread in searches():
        thread.join()
    assert '"stopped": true' in scaleplan._library.write_tree(ended[0]._plan)


def test_a_time_limit_gives_a_valid_plan(hard):
    for limit_s in (0, 0.001):
        plan = scaleplan.plan(hard, effort="thorough", time_limit_s=limit_s)
        assert plan.stopped and not plan.unmet and not scaleplan.verify(hard, plan)
    assert not scaleplan.plan(hard, effort="fast", time_limit_s=float("inf")).stopped


def test_an_exception_in_progress_reaches_the_caller(hard):
    with pytest.raises(ZeroDivisionError):
        scaleplan.plan(hard, effort="thorough", progress=lambda cost, bound: cost / 0)


class HeapUse(ctypes.Structure):
    _fields_ = [("other", ctypes.c_size_t * 4), ("mapped", ctypes.c_size_t)]
    _fields_ += [("unused", ctypes.c_size_t * 2), ("held", ctypes.c_size_t)]
    _fields_ += [("rest", ctypes.c_size_t * 2)]


@pytest.mark.skipif(not hasattr(ctypes.CDLL(None), "mallinfo2"), reason="needs glibc")
def test_nothing_leaks(example, manifests):
    mallinfo2 = ctypes.CDLL(None).mallinfo2
    mallinfo2.restype = HeapUse
    live = [manifests / "cluster-live.yaml", manifests / "usage-full.yaml"]

    def heap_after(rounds):
        for _ in range(rounds):
            plan = scaleplan.plan(scaleplan.Tracker().observe(example), progress=max, effort="fast")
            scaleplan.verify(example, plan)
            problem = scaleplan.load(*live)
            scaleplan.patch(problem, scaleplan.plan(problem))
            scaleplan.lint(problem)
            scaleplan.sim.simulate(example, b"submit_s,duration_s,CPU\n0,1,1\n").summary()
            with pytest.raises(scaleplan.Error):
                scaleplan.plan({"node_types": [{"name": "no resources"}]})
        for thread in searches():
            thread.join()
        gc.collect()
        use = mallinfo2()
        return use.held + use.mapped

    # The least that can leak is one block of 32 bytes a round. The interpreter's own tables grow
    # now and then, so one quiet stretch is what counts.
    rounds = 40
    sizes = [heap_after(rounds) for _ in range(5)]
    assert min(after - before for before, after in zip(sizes, sizes[1:])) < 16 * rounds
