"""Findings, and hints in Ray's words. Following a hint must remove its cause."""

import re
import unittest

import yaml
from manifests import EXAMPLES, Case, cluster, codes, counts, group
from support import ROOT

GPU = {"cpu": 4, "nvidia.com/gpu": 1}


def declaring(text, **fields):
    return group(rayStartParams={"resources": text}, **fields)


def follow(hint, workers):
    """Writes the hint's line where it says."""
    place, line = hint.rsplit("write: ", 1)
    if "rayStartParams" in place:
        target = workers.setdefault("rayStartParams", {})
    elif "limits" in place:
        target = workers["template"]["spec"]["containers"][0]["resources"]["limits"]
    else:
        target = workers
    target.update(yaml.safe_load(line))


class Lint(Case):
    def test_following_the_hint_mends_it(self):
        selects = {"nodeSelector": {"nvidia.com/gpu.product": "Tesla-T4"}}
        for code, workers in [
            ("gpu-without-limit", group(requests={"nvidia.com/gpu": 1})),
            ("gpu-without-limit", group(limits=GPU, requests={"nvidia.com/gpu": 2})),
            ("resources-quoting", declaring('{"A": 1, "B": 2}')),
            ("resources-quoting", declaring("'{\"A\": 0.5}'")),
            ("resources-quoting", declaring("A=1")),
            ("resource-misspelt", declaring("'{\"accelerator-type:a10g\": 1}'")),
            ("resource-misspelt", declaring("'{\"nvidia-l4\": 1}'")),
            ("accelerator-not-declared", group(limits=GPU, pod=selects)),
            ("autoscaler-disagrees", group(limits={"cpu": 1, "nvidia.com/mig-1g.5gb": 1})),
            ("autoscaler-disagrees", group(limits={"cpu": 1, "aws.amazon.com/neuroncore": 2})),
            ("autoscaler-disagrees", group(limits={"cpu": 0}, requests={"cpu": 2})),
            ("autoscaler-disagrees", group(requests={"memory": "1Gi"})),
            ("autoscaler-disagrees", group(rayStartParams={"num-cpus": "0.5"})),
            ("autoscaler-disagrees", group(resources={"cpu": "2"})),
            ("autoscaler-disagrees", group(resources={"A": "0.5"})),
            ("autoscaler-disagrees", declaring('"{\\"A\\": 1}"', limits=GPU)),
        ]:
            with self.subTest(workers):
                (found,) = self.lint(self.listed(cluster(workers)))
                self.assertEqual(found["code"], code)
                follow(found["hint"], workers)
                self.assertEqual(self.lint(self.listed(cluster(workers))), [])

    def test_a_groups_idle_timeout_suits_autoscaler_v2(self):
        workers = group(idleTimeoutSeconds=5)
        by_option, by_variable = (
            cluster(workers, autoscalerOptions={"version": "v2"}),
            cluster(workers),
        )
        (head,) = by_variable["spec"]["headGroupSpec"]["template"]["spec"]["containers"]
        head["env"] = [{"name": "RAY_enable_autoscaler_v2", "value": "1"}]
        for manifest in (by_option, by_variable):
            self.assertEqual(self.lint(self.listed(manifest)), [])

    def test_other_findings(self):
        for code, workers in [
            ("resource-misspelt", group(rayStartParams={"num_gpus": "1"})),
            ("resource-misspelt", group(limits={"cpu": 1, "nvidia.com/gpus": 1})),
            ("resource-misspelt", declaring("'{\"gpu\": 1}'")),
            ("autoscaler-disagrees", group(limits={})),
            ("operator-rejects", group(resources={"A": "1"}, rayStartParams={"num-cpus": "1"})),
            ("operator-rejects", group(suspend=True)),
            ("operator-rejects", group(idleTimeoutSeconds=5)),
            ("field-misspelt", group(maxReplica=3)),
            ("not-modelled", group(pod={"resourceClaims": [{"name": "gpu"}]})),
        ]:
            self.assertEqual(codes(self.lint(self.listed(cluster(workers)))), [code], workers)

    def test_names_that_are_meant_to_differ(self):
        file = self.listed(cluster(declaring('\'{"A10G": 1, "slice-4": 1, "TPU": 1}\'')))
        found = self.lint(file, "--demand", "A10G=1", "--demand", "slice-8=1")
        self.assertEqual(codes(found), ["never-fits"])

    def test_a_near_miss_for_what_is_asked(self):
        file = self.listed(cluster(declaring("'{\"Rendrer\": 1}'")))
        self.assertIn("resource-misspelt", codes(self.lint(file, "--demand", "Renderer=1")))

    def test_many_faults_in_one_group_are_capped(self):
        halves = group(resources={f"r{number}": "0.5" for number in range(5000)})
        self.assertEqual(len(self.lint(self.listed(cluster(halves)))), 8)

    def test_lines(self):
        found = self.lint(str(EXAMPLES / "mistakes.yaml"))
        lines = (EXAMPLES / "mistakes.yaml").read_text().splitlines()
        wanted = {
            "autoscaling-off": "spec:",
            "autoscaler-holds-gpu": "nvidia.com/gpu",
            "resources-quoting": "Renderer",
            "accelerator-not-declared": "gke-accelerator",
            "gpu-without-limit": "requests",
        }
        self.assertEqual(codes(found), list(wanted))
        for entry in found:
            self.assertIn(wanted[entry["code"]], lines[entry["line"] - 1])
        self.assertEqual(self.text("lint", str(EXAMPLES / "service.yaml")), "No findings.\n")

    def test_a_problem_file_is_checked_too(self):
        text = "node_types: [{name: w, resources: {CPU: 1}}]\ndemands:\n- resources: {CPU: 2}"
        (found,) = self.lint(self.save(text))
        self.assertEqual((found["code"], found["line"]), ("never-fits", 3))

    def test_a_plan_leads_only_with_what_bears_on_it(self):
        broken = group("gpu", requests={"nvidia.com/gpu": 1})
        file = self.listed(cluster(group(), broken, enableInTreeAutoscaling=False))
        self.assertEqual(self.plan(file)["warnings"], [])
        self.assertEqual(
            codes(self.plan(file, "--demand", "CPU=1")["warnings"]), ["autoscaling-off"]
        )
        self.assertIn("gpu-without-limit", codes(self.plan(file, "--demand", "GPU=1")["warnings"]))

    def test_the_docs_list_every_code(self):
        known = re.findall(r'\] = "([a-z-]+)"', (ROOT / "lib/k8s/findings.c").read_text())
        listed = re.findall(r"^\| `([a-z-]+)` \|", (ROOT / "docs/lint.md").read_text(), re.M)
        self.assertEqual(sorted(listed), sorted([*known, "repeated-key"]))  # the loader's own


class Hints(Case):
    def hint(self, workers, *words):
        return self.plan(self.listed(cluster(workers)), *words)["unmet"][0]["hint"]

    def test_following_the_hint_meets_the_demand(self):
        for demand, workers in [
            ("GPU=1,accelerator_type=A10G", declaring("'{\"Kept\": 2}'", limits=GPU)),
            ("GPU=1,accelerator_type=A10G", declaring("'{\"A10G\": 1}'", limits=GPU)),
            ("GPU=1,accelerator_type=A10G", group(resources={"GPU": "1"})),
            ("Renderer=3", group()),
            ("Renderer=3", declaring("'{\"Renderer\": 1}'")),
            ("GPU=2", group()),
        ]:
            with self.subTest(demand=demand, workers=workers):
                follow(self.hint(workers, "--demand", demand), workers)
                plan = self.plan(self.listed(cluster(workers)), "--demand", demand)
                self.assertEqual((counts(plan["launch"]), plan["unmet"]), ({"w": 1}, []))

    def test_rays_words(self):
        for workers, words, phrase in [
            (group(maxReplicas=1), ["--demand", "CPU=4,count=3"], "maxReplicas of w to 3"),
            (group(), ["--demand", "CPU=9"], "placement_group_bundles"),
            (group(rayStartParams={"num-cpus": "2"}), ["--demand", "CPU=3"], "from num-cpus"),
            (group(numOfHosts=2), ["--gang", "within=replica;CPU=4,count=3"], "numOfHosts of w"),
        ]:
            self.assertIn(phrase, self.hint(workers, *words))

    def test_the_launchers_words(self):
        launcher = str(ROOT / "tests/cases/manifests/launcher.yaml")
        hint = self.plan(launcher, "--demand", "GPU=1,count=11")["unmet"][0]["hint"]
        self.assertIn("max_workers of gpu to 11", hint)
        self.assertIn("the cluster's max_workers to 11", hint)

    def test_a_name_never_breaks_out_of_the_shells_quotes(self):
        demands = self.save({"demands": [{"resources": {"it's": 1}}]})
        self.assertTrue(self.hint(group(), demands).endswith('resources: {"it\'s": "1"}'))


if __name__ == "__main__":
    unittest.main()
