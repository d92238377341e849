"""The schedulers that scaleplan is measured beside, and the configurations that each is given."""

from __future__ import annotations

import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import karpenter_objects
from generate import Record, save
from measure import RAY_PEER, BenchError, Result, peer_result, run

KARPENTER_MODULE = Path(__file__).with_name("karpenter")


@dataclass
class Peer:
    name: str
    command: list[object]
    configurations: Callable[[Record], list[str]]
    translate: Callable[[Record, str], Record]

    def solve(self, problem: Record, configuration: str) -> Result:
        with tempfile.TemporaryDirectory() as folder:
            path = save(self.translate(problem, configuration), Path(folder, "input.json"))
            return replace(peer_result(run(*self.command, path)), configuration=configuration)

    def best(self, problem: Record) -> Result:
        """The cheapest configuration of those that serve the most, with the quickest's time."""
        results = [self.solve(problem, one) for one in self.configurations(problem)]
        best = min(results, key=lambda result: (result.unmet, round(result.cost, 6)))
        return replace(best, seconds=min(result.seconds for result in results))


def cheapest_first(problem: Record, _configuration: str) -> Record:
    """Ray takes no prices, but among types that score the same it goes by priority, then order."""
    ordered = sorted(problem["node_types"], key=lambda kind: kind["price"])
    ranked = [kind | {"priority": len(ordered) - rank} for rank, kind in enumerate(ordered)]
    return problem | {"node_types": ranked}


def ray(python: str) -> Peer:
    probe = "import json, ray; print(json.dumps({'version': ray.__version__}))"
    try:
        version = run(python, "-c", probe).output["version"]
    except (BenchError, OSError):
        raise BenchError(f"--ray-python: {python} cannot import Ray.") from None
    return Peer(f"Ray {version}", [python, RAY_PEER], lambda _: ["cheapest first"], cheapest_first)


def go(*arguments: str) -> str:
    done = subprocess.run(["go", *arguments], cwd=KARPENTER_MODULE, capture_output=True, text=True)
    if done.returncode:
        raise BenchError(f"go {arguments[0]} failed in {KARPENTER_MODULE}:\n{done.stderr}")
    return done.stdout.strip()


def karpenter(build: Path) -> Peer:
    program = build.resolve() / "bench/karpenter"
    print("Building Karpenter's scheduler, which takes minutes the first time.", file=sys.stderr)
    go("build", "-buildvcs=false", "-ldflags=-s -w", "-o", str(program), ".")
    version = go("list", "-m", "-f", "{{.Version}}", "sigs.k8s.io/karpenter").lstrip("v")
    return Peer(
        f"Karpenter {version}", [program], karpenter_objects.layouts_for, karpenter_objects.objects
    )
