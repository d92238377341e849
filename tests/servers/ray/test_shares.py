"""Work that waits although a node's free GPUs, taken as one sum, would hold it."""

import pytest
from scheduling import event_log, group, instance, kind, launched, reconcile, request, tasks

from scaleplan.ray import Scheduler

GPU = kind("gpu", {"CPU": 8, "GPU": 2})


def launches_by_round(scheduler, asked, rounds=12):
    launches = []
    for _ in range(rounds):
        reply = scheduler.schedule(asked)
        launches.append(sum(launched(reply).values()))
        asked = reconcile(asked, reply)
    return launches


@pytest.mark.parametrize(
    "used, work",
    [
        (1.2, {"asks": [tasks(1, {"GPU": 0.6})]}),
        (1.0, {"asks": [tasks(1, {"GPU": 1})]}),
        (1.2, {"groups": [group("PACK", [{"CPU": 1}, {"GPU": 0.6}])]}),
    ],
)
@pytest.mark.parametrize("nodes", [1, 4])
def test_it_gets_one_new_node_and_one_line(used, work, nodes):
    log, existing = event_log(), [instance(GPU, used={"GPU": used}) for _ in range(nodes)]
    launches = launches_by_round(Scheduler(log), request([GPU], existing, **work))
    assert launches == [0] * 5 + [1] + [0] * 6
    (line,) = (line for line in log.lines if line.startswith("scaleplan"))
    assert "keeps waiting, though pod-" in line and f"has {2 - used:g} GPU free in all" in line


@pytest.mark.parametrize(
    "gpus, used, share", [(2, 0.6, 0.6), (1, 0.3, 0.6), (2, 0, 1), (2, 1.2, 0.4), (8, 3, 0.5)]
)
def test_no_node_is_launched_where_no_split_explains_the_wait(gpus, used, share):
    of, log = kind("gpu", {"GPU": gpus}), event_log()
    asked = request([of], [instance(of, used={"GPU": used})], [tasks(1, {"GPU": share})])
    assert not any(launches_by_round(Scheduler(log), asked)) and not log.lines


def test_once_the_node_is_up_it_is_kept_and_the_way_onto_it_is_given():
    log, split, new = event_log(), instance(GPU, used={"GPU": 1.2}), instance(GPU, idle_s=99)
    scheduler, asks = Scheduler(log), [tasks(1, {"GPU": 0.6})]
    launches_by_round(scheduler, request([GPU], [split], asks))
    log.lines.clear()
    for _ in range(2):
        reply = scheduler.schedule(request([GPU], [split, new], asks, idle_timeout_s=1))
        assert not reply.to_launch and not reply.to_terminate
    (line,) = log.lines
    assert line.endswith(f"label_selector={{'ray.io/node-id': '{new.im_instance.node_id}'}}.")


def test_work_that_moves_is_not_stuck():
    scheduler, existing = Scheduler(), [instance(GPU, used={"GPU": 1.2}) for _ in range(3)]
    for count in [3, 3, 3, 3, 2, 2, 2, 2, 0, 2, 2, 2, 2]:
        asked = request([GPU], existing, [tasks(count, {"GPU": 0.6})])
        assert not scheduler.schedule(asked).to_launch


def test_at_the_limit_the_wait_is_explained():
    one, log = kind("gpu", GPU.resources, max=1), event_log()
    asked = request([one], [instance(one, used={"GPU": 1.2})], [tasks(1, {"GPU": 0.6})])
    assert not any(launches_by_round(Scheduler(log), asked))
    assert "keeps waiting" in log.lines[0] and "max" in log.lines[1]
