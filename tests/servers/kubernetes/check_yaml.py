"""Holds the reading of manifests against kubectl's, which needs no server for it.

check_yaml.py SCALEPLAN [SEEDS]

Seeded manifests in every spelling of YAML must give the problem that kubectl's JSON of them gives.
"""

import json
import os
import random
import subprocess
import sys

COUNTS = ["3", "+3", "007", "010", "08", "0o17", "0O17", "0x1F", "0X1f", "0b11", "1e1", "2.0"]
COUNTS += ["1_0", "1_", "0_10", "0_8", "1_0.0"]
AMOUNTS = [*COUNTS, "'010'", "010m", ".5", ".2_5", "1.50", "1e-1", "500m", "00.5", "!!str 010"]
FLAGS = ["y", "Y", "n", "N", "yes", "No", "on", "OFF", "true", "False"]
KEYS = ["y", "N", "on", "Off", "010", "0x1F", "1_0", "'y'", "true", "zone"]


def requests(rng, anchors):
    entries = []
    for _ in range(rng.randint(1, 4)):
        if anchors and rng.random() < 0.4:
            aliases = [f"*a{rng.randrange(anchors)}" for _ in range(rng.randint(1, 3))]
            entries.append("<<: " + (f"[{', '.join(aliases)}]" if aliases[1:] else aliases[0]))
        else:
            amount = rng.choice(AMOUNTS)
            entries.append(f"{rng.choice(['cpu', 'memory', 'ephemeral-storage'])}: {amount}")
    return f"&a{anchors} {{{', '.join(entries)}}}"


def job(rng, number):
    containers = "".join(
        f'      - {{name: c{i}, args: ["\\0"], resources: {{requests: {requests(rng, i)}}}}}\n'
        for i in range(4)
    )
    counts = "".join(f"  parallelism: {rng.choice(COUNTS)}\n" for _ in range(rng.randint(1, 2)))
    return f"""apiVersion: batch/v1
kind: Job
metadata: {{name: j{number}}}
spec:
  suspend: {rng.choice(FLAGS)}
{counts}  template:
    spec:
      nodeSelector: {{{rng.choice(KEYS)}: a}}
      containers:
{containers}"""


def run(command, text):
    env = {**os.environ, "KUBECONFIG": os.devnull}
    done = subprocess.run(command, input=text, capture_output=True, text=True, env=env)
    assert done.returncode == 0, done.stderr
    return done.stdout


def demands(program, text):
    problem = json.loads(run([program, "convert", "-", "--set", "node_types=[]"], text))
    return {demand["id"]: demand for demand in problem["demands"]}


def main(program, seeds="400"):
    jobs = [job(random.Random(seed), seed) for seed in range(int(seeds))]
    text = "---\n".join(jobs)
    as_json = run(["kubectl", "annotate", "--local", "-f", "-", "-o", "json", "a=b"], text)
    ours, theirs = demands(program, text), demands(program, as_json)
    assert len(jobs) / 4 < len(theirs) < len(jobs), "some are to be suspended, and some not"
    for number, manifest in enumerate(jobs):
        name = f"default/j{number}"
        assert ours.get(name) == theirs.get(name), (manifest, ours.get(name), theirs.get(name))
    print(f"ok: {len(jobs)} manifests are read as kubectl reads them")


if __name__ == "__main__":
    main(*sys.argv[1:])
