"""Runs one planner on one problem, in a process of its own."""

from __future__ import annotations

import json
import shutil
import statistics
import subprocess
import sys
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from generate import Record

EFFORTS = ("fast", "balanced", "thorough")
RAY_PEER = Path(__file__).with_name("ray_peer.py")
# The kernel starts a child's peak memory at its parent's size, so the parent must be small.
GNU_TIME = shutil.which("time")


class BenchError(Exception):
    pass


@dataclass
class Result:
    cost: float
    unmet: int
    seconds: float
    peak_mib: float | None
    bound: float | None = None
    launch: dict[str, int] = field(default_factory=dict)
    configuration: str = ""
    rounds: int = 0


@dataclass
class Finished:
    output: Record
    last_error_line: str
    peak_mib: float | None


def run(*command: object) -> Finished:
    words = [str(word) for word in command]
    timer = [GNU_TIME, "--format=%M"] if GNU_TIME else []
    done = subprocess.run(timer + words, capture_output=True, text=True)
    errors = done.stderr.splitlines()
    peak_mib = int(errors.pop()) / 1024 if timer else None
    if done.returncode:
        raise BenchError("\n".join([" ".join(words) + " failed:", *errors]))
    return Finished(json.loads(done.stdout), errors[-1] if errors else "", peak_mib)


@dataclass
class Planners:
    build: Path
    repeat: int = 1
    ray_python: str = sys.executable

    @property
    def scaleplan(self) -> Path:
        return self.build / "bindings/cli/scaleplan"

    def convert(self, problem: Path) -> Record:
        return run(self.scaleplan, "convert", problem).output

    def plan(self, problem: Path, effort: str) -> Result:
        runs = self._repeated(
            self.scaleplan, "plan", problem, "--effort", effort, "--stats", "-o", "json"
        )
        plan = runs[0].output
        return Result(
            cost=plan["cost"]["launch"],
            bound=plan["cost"]["lower_bound"],
            unmet=sum(entry["count"] for entry in plan["unmet"]),
            seconds=statistics.median(map(_solve_seconds, runs)),
            peak_mib=runs[0].peak_mib,
            launch=_launches(plan),
        )

    def ray(self, problem: Path) -> Result:
        return peer_result(run(self.ray_python, RAY_PEER, problem))

    def _repeated(self, *command: object) -> list[Finished]:
        """A run of a second is long enough to even out its own noise."""
        runs = [run(*command)]
        while len(runs) < self.repeat and sum(map(_solve_seconds, runs)) < 1:
            runs.append(run(*command))
        return runs


def _launches(plan: Record) -> dict[str, int]:
    counts: Counter[str] = Counter()
    for entry in plan["launch"]:
        counts[entry["type"]] += entry["count"]
    return counts


def _solve_seconds(finished: Finished) -> float:
    return float(json.loads(finished.last_error_line)["solve_s"])


def peer_result(finished: Finished) -> Result:
    answer, seconds = finished.output, _solve_seconds(finished)
    return Result(
        answer["cost"], answer["unmet"], seconds, finished.peak_mib, launch=answer["launch"]
    )
