"""In seeded mixes of kinds, known and unknown, nothing that runs Pods is dropped in silence."""

import json
import os
import random
import unittest

from objects import POOLS, answer, controller, node, pod, thing
from work import (
    KUEUE,
    ZONE,
    job_set,
    kubeflow,
    leader_worker_set,
    replicated,
    said,
    template,
    volcano,
)

SEEDS = int(os.environ.get("SCALEPLAN_SEEDS", 150))


def random_spec(rng):
    return rng.choice(
        (
            {},
            {},
            {"schedulingGates": [{"name": "g"}]},
            {"nodeSelector": {"size": "absent"}},
            {"schedulerName": "other"},
            {"schedulingGroup": {"podGroupName": "absent"}},
            {"resourceClaims": [{"name": "c", "resourceClaimName": "absent"}]},
        )
    )


def random_template(rng):
    annotations = rng.choice((None, None, {KUEUE + "podset-required-topology": ZONE}))
    return template(rng.choice((0.5, 3, 64)), annotations, **random_spec(rng))


def unknown(rng, name):
    spec = rng.choice(
        (random_template(rng), {"resources": {rng.choice(("requests", "limits")): {"cpu": 2}}})
    )
    for _ in range(rng.randint(0, 3)):
        spec = {rng.choice(("workers", "template", "pools")): rng.choice((spec, [spec]))}
    # Some reuse a known kind's name in a group of their own.
    return thing(
        rng.choice(("Database", "Job", "Deployment", "JobSet")), name, spec, api="example.org/v1"
    )


def random_object(rng, name):
    count, suspend = rng.randint(1, 4), rng.random() < 0.3
    job = {"parallelism": count, "suspend": suspend, "template": random_template(rng)}
    job["managedBy"] = rng.choice((None, None, "example.org/elsewhere"))
    made = rng.choice(
        (
            pod(name, **random_spec(rng)),
            controller(
                rng.choice(("Deployment", "StatefulSet", "ReplicaSet")),
                name,
                replicas=count,
                template=random_spec(rng),
            ),
            thing("Job", name, job, api="batch/v1"),
            thing("CronJob", name, {"jobTemplate": {"spec": job}}, api="batch/v1"),
            leader_worker_set(name, count, rng.randint(1, 3), rng.choice((1, 64))),
            job_set(replicated("a", count, 2, random_template(rng)), name=name, suspend=suspend),
            kubeflow(name=name, workers=count, runPolicy={"suspend": suspend}),
            kubeflow(name=name, key="misspelt"),
            volcano(name, minAvailable=rng.randint(1, 6)),
            unknown(rng, name),
            unknown(rng, name),
        )
    )
    made["metadata"]["uid"] = rng.choice((None, name))
    return made


class Silence(unittest.TestCase):
    def test_each_object_is_placed_unmet_or_named(self):
        seen = set()
        for seed in range(SEEDS):
            rng = random.Random(seed)
            objects = [random_object(rng, f"o{i}x") for i in range(rng.choice((1, 5, 60)))]
            cluster = rng.choice(([], [node(), pod("runs", "n")]))
            options = rng.choice(("", "--queued", "--set node_types.small.max=2"))
            found = answer(f"plan -o json --effort fast {options}", POOLS, *cluster, *objects)
            # A gang that is unmet stands for the workloads that its bundles are named after.
            gangs = answer(f"convert {options}", POOLS, *cluster, *objects).get("gangs", [])
            unmet = {entry["id"] for entry in found["unmet"]}
            places = {
                "placed": json.dumps(found["placements"]),
                "unmet": json.dumps([*unmet, *(gang for gang in gangs if gang["id"] in unmet)]),
                **{
                    code: json.dumps([w for w in found["warnings"] if w["code"] == code])
                    for code in ("held", "assumed", "not-modelled")
                },
            }
            for made in objects:
                where = {
                    place for place, text in places.items() if made["metadata"]["name"] in text
                }
                self.assertTrue(where, (seed, made))
                seen |= where
        self.assertEqual(len(seen), 5)

    def test_what_bears_on_scaling_is_named(self):
        vertical = thing("VerticalPodAutoscaler", "v", {}, api="autoscaling.k8s.io/v1")
        for scaler in (vertical, thing("Nodepool", "v", {}, api="karpenter.sh/v1alpha1")):
            self.assertIn(f"{scaler['kind']} v bears on scaling", said("not-modelled", scaler))
        self.assertEqual(
            said("not-modelled", vertical | {"spec": {"updatePolicy": {"updateMode": "Off"}}}), ""
        )

    def test_what_makes_no_pods_is_not(self):
        volume = thing(
            "PersistentVolumeClaim", "v", {"resources": {"requests": {"storage": "1Gi"}}}
        )
        self.assertEqual(
            said("not-modelled", pod(), volume, thing("Service", "s", {"ports": []})), ""
        )

    def test_a_clusters_object_is_planned_through_its_pods(self):
        database = thing("Database", "db", template(), api="example.org/v1", uid="1")
        self.assertEqual(said("held", database, pod(owner="Database/db")), "")
        self.assertIn("Database default/db owns nothing", said("held", database, pod()))
        owners = [{"kind": "Job", "name": "j", "controller": True}]
        queued = thing(
            "Workload",
            "w",
            template(),
            api="kueue.x-k8s.io/v1beta2",
            uid="1",
            ownerReferences=owners,
        )
        self.assertEqual(said("held", queued, pod(owner="Job/j")), "")
        self.assertIn("Workload default/w", said("held", queued, pod()))
