"""SimPy owns the clock and the users; scaleplan's simulator is the cluster that they share."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

import simpy

from scaleplan.sim import Event, Simulation

PROBLEM = {
    "policy": {"idle_timeout_s": 120},
    "node_types": [
        {"name": "cpu", "price": 0.4, "resources": {"CPU": 8}},
        {"name": "gpu", "price": 4.0, "resources": {"CPU": 16, "GPU": 4}, "max": 1},
    ],
}


class Cluster:
    def __init__(self, env: simpy.Environment) -> None:
        self.env = env
        self.sim = Simulation(PROBLEM, observer=self.observe, boot_s=90)
        self.started: dict[str, simpy.Event] = {}
        self.touched = env.event()
        env.process(self.follow_clock())

    def observe(self, event: Event) -> None:
        if event.kind == "started" and event.job in self.started:
            self.started.pop(event.job).succeed()

    def follow_clock(self) -> Iterator[simpy.Event]:
        """Sleeps until the cluster's next event, or until a user changes what that is."""
        while True:
            self.sim.advance(self.env.now)
            self.touched = self.env.event()
            pause = self.sim.next_s - self.env.now
            yield self.touched if pause == math.inf else self.touched | self.env.timeout(pause)

    def catch_up(self) -> None:
        self.sim.advance(self.env.now)
        if not self.touched.triggered:
            self.touched.succeed()

    def run(self, name: str, resources: dict[str, int], seconds: int) -> Iterator[simpy.Event]:
        self.catch_up()
        self.sim.submit({"id": name, "resources": resources})
        self.started[name] = self.env.event()
        yield self.started[name]
        yield self.env.timeout(seconds)
        self.catch_up()
        self.sim.finish(name)


def pipeline(env: simpy.Environment, cluster: Cluster, number: int) -> Iterator[Any]:
    """Training is submitted only once its data is ready, which no fixed trace could say."""
    yield env.timeout(300 * number)
    yield from cluster.run(f"prepare-{number}", {"CPU": 8}, 600)
    yield from cluster.run(f"train-{number}", {"CPU": 8, "GPU": 2}, 1800)
    print(f"pipeline {number} is done at {env.now:.0f} s")


def main() -> None:
    env = simpy.Environment()
    cluster = Cluster(env)
    for number in range(3):
        env.process(pipeline(env, cluster, number))
    env.run()
    summary = cluster.sim.summary()
    print(f"cost {summary['cost']:.2f}, mean wait {summary['wait_s']['mean']:.0f} s")


if __name__ == "__main__":
    main()
