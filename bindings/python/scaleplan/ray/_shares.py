"""Work that waits because a node's free GPUs are split over several devices.

Ray reports one sum for each node. Two GPUs that each run 0.6 have 0.8 free, and no room for another
0.6. Only the waiting gives that away, so this is the one thing that is carried between rounds.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from .. import Plan
from ._cluster import Json
from ._work import Ask, Work

DEVICES = ("GPU", "TPU", "neuron_cores", "NPU", "HPU")
# Ray reports work as waiting for a round or two after it has started.
STUCK_AFTER_ROUNDS = 5
UNITS = 10_000  # in one device, as Ray counts


class Wait(NamedTuple):
    """For so many rounds none of the copies has started, though `node` seemed to have room."""

    copies: int
    rounds: int
    node: str
    device: str
    free: float


class Shares:
    def __init__(self) -> None:
        self._waits: dict[str, Wait] = {}

    def stuck(self, work: Work) -> dict[str, Wait]:
        return {
            name: wait
            for name, wait in self._unmoved(work).items()
            if wait.rounds >= STUCK_AFTER_ROUNDS
        }

    def _unmoved(self, work: Work) -> dict[str, Wait]:
        copies = _copies(work)
        return {name: wait for name, wait in self._waits.items() if copies[name] >= wait.copies}

    def observe(self, work: Work, nodes: Iterable[Json], plan: Plan) -> None:
        """Counts a round for the work that `plan` puts where the room may be split."""
        earlier, copies = self._unmoved(work), _copies(work)
        waits = {name: w._replace(copies=copies[name]) for name, w in self.stuck(work).items()}
        by_id = {node["id"]: node for node in nodes}
        for placement in plan.placements:
            if placement.node is None:
                continue
            for ask in map(work.ask_of, placement.demands):
                for device, free in _maybe_split(by_id[placement.node], ask):
                    rounds = 1 + (earlier[ask.name].rounds if ask.name in earlier else 0)
                    wait = Wait(copies[ask.name], rounds, placement.node, device, free)
                    waits.setdefault(ask.name, wait)
        self._waits = waits


def spread_shares(nodes: Iterable[Json], stuck: list[Ask]) -> None:
    """Takes what runs to be spread evenly over the devices, where that explains the wait. All such
    nodes are changed at once, or the plan would try them one by one."""
    for node in nodes if stuck else ():
        for device in {device for ask in stuck for device, _ in _maybe_split(node, ask)}:
            count = int(node["resources"][device])
            each, more = divmod(round(node["used"][device] * UNITS), count)
            node["used"][device] = [(each + (number < more)) / UNITS for number in range(count)]


def _copies(work: Work) -> Counter[str]:
    copies: Counter[str] = Counter()
    for ask in work.asks.values():
        copies[ask.name] += ask.count
    return copies


def _maybe_split(node: Json, ask: Ask) -> Iterator[tuple[str, float]]:
    """The devices of which the node has enough free in all, yet perhaps too little on each."""
    for device in DEVICES:
        used = node.get("used", {}).get(device)
        if not used or isinstance(used, list):
            continue
        count = node["resources"][device]
        free = round(count - used, 4)
        fields = ask.choices[0].fields
        amounts = (each["resources"].get(device, 0) for each in fields.get("bundles", [fields]))
        several = count > 1 and count % 1 == 0
        if several and any(0 < free / count < min(each, 1) and each <= free for each in amounts):
            yield device, free
