"""policy.adaptive learns from Ray's rounds."""

import json

from scheduling import event_log, instance, kind, launched, request, tasks

from scaleplan.ray import Scheduler

SMALL = kind("small", {"CPU": 4, "GPU": 1})
BIG = kind("big", {"CPU": 64, "GPU": 8})
PRICES = {"small": 1, "big": 32}


def test_it_stops_passing_over_slots_once_it_sees_that_ray_places_the_work(tmp_path):
    scheduler = Scheduler(event_log(), PRICES, set=["policy.adaptive={}"], replay_dir=tmp_path)
    node = instance(BIG, used={"GPU": 1})

    def launches(asks):
        return launched(scheduler.schedule(request([SMALL, BIG], [node], asks)))

    assert launches([tasks(1, {"GPU": 1})]) == {"small": 1}
    node.ray_node.available_resources["GPU"] -= 1
    assert launches([]) == {}
    assert launches([tasks(1, {"GPU": 1})]) == {}
    choices = json.loads((tmp_path / "plan.json").read_text())["choices"]
    assert [choice["reason"] for choice in choices] == ["blind"]
