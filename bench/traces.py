"""Replays five real traces with and without policy.adaptive, and prints bill ÷ ideal at mean wait.

    traces.py PATH/TO/scaleplan SHARED [--only NAME] [--wait-cost N]

SHARED is the folder that holds traces/, problems/ and data/.
"""

from __future__ import annotations

import argparse
import json
import resource
import subprocess
from pathlib import Path
from typing import Any

# Alibaba's accelerators, as the nearest that EC2 rents.
ACCELERATORS = "P100=L4,G2=A10G,A10=A10G,V100M16=L40S,V100M32=L40S,G3=A100"
TRACES = ["alibaba", "azure", "philly-nov", "philly-oct", "surf"]
SETTINGS = ["--boot-s", "120", "--restart-s", "60", "--set", "policy.idle_timeout_s=60"]
MOVES = ["--set", "policy.consolidate.max_nodes=100"]
SPREAD = ["--placer", "spread"]


def inputs(shared: Path, trace: str) -> list[str]:
    if trace != "alibaba":
        return [str(shared / "traces" / f"{trace}.{ending}") for ending in ("json", "csv")]
    files = [shared / "problems/burst-t60-1k.json", shared / "data/alibaba-2023-pods.csv"]
    return [*map(str, files), "--rename-accelerators", ACCELERATORS]


def replay(command: list[str]) -> dict[str, Any]:
    """The run's summary, with the user time that it took."""
    before_s = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
    output = subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout
    user_s = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - before_s
    return {**json.loads(output), "user_s": user_s}


def print_row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("program")
    parser.add_argument("shared", type=Path)
    parser.add_argument("--only", choices=TRACES, action="append")
    parser.add_argument("--wait-cost", type=float, help="in place of the default")
    arguments = parser.parse_args()
    rules = {} if arguments.wait_cost is None else {"wait_cost": arguments.wait_cost}
    adaptive = ["--set", f"policy.adaptive={json.dumps(rules)}"]
    runs = {
        "plain": ["--ideal"],
        "adaptive": adaptive,
        "with moves": adaptive + MOVES,
        "`spread`, plain": SPREAD,
        "`spread`, adaptive": SPREAD + adaptive,
    }
    print_row("trace", "ideal ($)", *runs, "CPU with moves (s)")
    print_row(*["---"] * (len(runs) + 3))
    for trace in arguments.only or TRACES:
        command = [arguments.program, "simulate", *inputs(arguments.shared, trace), *SETTINGS]
        results = {name: replay([*command, *more, "-o", "json"]) for name, more in runs.items()}
        ideal = results["plain"]["ideal_cost"]
        cells = [f"{r['cost'] / ideal:.3f} at {r['wait_s']['mean']:.0f}" for r in results.values()]
        print_row(trace, f"{ideal:,.0f}", *cells, f"{results['with moves']['user_s']:.0f}")


if __name__ == "__main__":
    main()
