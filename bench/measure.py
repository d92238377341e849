"""Runs one planner on one problem, in a process of its own."""

from __future__ import annotations

import json
import shutil
import statistics
import subprocess
import sys
from dataclasses import dataclass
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
        )

    def first_fit(self, problem: Path) -> Result:
        return _baseline(self._repeated(self.build / "bench/first-fit", problem))

    def ray(self, problem: Path) -> Result:
        return _baseline([run(self.ray_python, RAY_PEER, problem)])

    def ray_version(self) -> str | None:
        probe = "import json, ray; print(json.dumps({'version': ray.__version__}))"
        try:
            return str(run(self.ray_python, "-c", probe).output["version"])
        except (BenchError, OSError):
            return None

    def _repeated(self, *command: object) -> list[Finished]:
        """A run of a second is long enough to even out its own noise."""
        runs = [run(*command)]
        while len(runs) < self.repeat and sum(map(_solve_seconds, runs)) < 1:
            runs.append(run(*command))
        return runs


def _solve_seconds(finished: Finished) -> float:
    return float(json.loads(finished.last_error_line)["solve_s"])


def _baseline(runs: list[Finished]) -> Result:
    answer = runs[0].output
    seconds = statistics.median(map(_solve_seconds, runs))
    return Result(answer["cost"], answer["unmet"], seconds, runs[0].peak_mib)
