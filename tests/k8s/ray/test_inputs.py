"""Parts of manifests, prices, launchers' instances, Ray's notations, and advice that agrees."""

import json
import unittest

from manifests import Case, cluster, cluster_spec, codes, counts, group, resource

GPU = {"cpu": 4, "nvidia.com/gpu": 1}
PRICES = """name,vcpu,memory_gib,gpus,gpu_model,price
m5.large,2,8,0,,0.1
g5.xlarge,4,10,1,A10G,1.0
cheap.huge,64,256,8,A10G,0.01
"""


def launcher(provider="aws", **types):
    types = {"head": {"resources": {"CPU": 0}}} | types
    config = {"provider": {"type": provider}, "max_workers": 9, "head_node_type": "head"}
    return config | {"available_node_types": types}


def ec2(instance, **fields):
    return {"node_config": {"InstanceType": instance}, **fields}


class Parts(Case):
    def test_groups_without_their_cluster(self):
        groups = [group("a"), group("b", GPU)]
        for part in [
            json.dumps(groups),
            json.dumps({"workerGroupSpecs": groups}),
            json.dumps({"spec": {"rayClusterConfig": {"workerGroupSpecs": groups}}}),
            "".join(f"---\n{json.dumps(one)}\n" for one in groups),
        ]:
            file = self.save(part, "part.yaml")
            plan = self.plan(file, "--demand", "GPU=1")
            self.assertEqual(counts(plan["launch"]), {"b": 1})
            self.assertEqual(codes(plan["warnings"]), ["assumed"])
            self.refused(["plan", "-o", "patch", file], "KubeRay RayCluster")
        self.refused(["plan", file, self.save(group("c"))], "in one file")

    def test_helm_values_are_refused_with_the_command(self):
        values = self.save("image: {tag: x}\nworker: {groupName: w, replicas: 1}\n", "values.yaml")
        self.refused(["plan", values], "helm template", f"-f {values}")

    def test_a_map_of_prices(self):
        file = self.listed(cluster())
        plan = self.plan(file, "--prices", self.save("w: 0.5\nx: 1\n"), "--demand", "CPU=1")
        self.assertEqual(plan["cost"]["launch"], 0.5)
        self.assertIn("No type is called x", plan["warnings"][0]["message"])
        self.refused(["plan", file, self.save("x: 1\n")], "no input has a type called x")
        self.refused(["plan", file, self.save("x: 1\nw: cheap\n")], "price of w must be a number")


class Instances(Case):
    def worker(self, config, *more):
        return self.convert(self.save(config), *more)["node_types"][1]

    def test_a_price_list_describes_them_and_is_not_launched(self):
        config = self.save(launcher(w=ec2("g5.xlarge", resources={"CPU": 3})))
        prices = self.save(PRICES, "prices.csv")
        _, worker = self.convert(config, prices)["node_types"]
        self.assertEqual(worker["resources"], {"CPU": 3, "GPU": 1, "memory": 7 * 2**30})
        self.assertEqual((worker["accelerator_type"], worker["price"]), ("A10G", 1))

    def test_a_list_that_lacks_one_prices_none(self):
        config = self.save(launcher(w=ec2("g5.xlarge"), x=ec2("c5.large", resources={"CPU": 2})))
        plan = self.plan(config, self.save(PRICES, "prices.csv"))
        self.assertTrue(plan["cost"]["estimated"])
        self.assertIn("a node of x costs", plan["warnings"][0]["message"])

    def test_an_ec2_name_stands_in_with_a_warning(self):
        for name, resources in [
            ("m5.large", {"CPU": 2}),
            ("g4dn.12xlarge", {"CPU": 48, "GPU": 4}),
            ("p4d.24xlarge", {"CPU": 96, "GPU": 8}),
        ]:
            self.assertEqual(self.worker(launcher(w=ec2(name)))["resources"], resources)
            self.assertEqual(codes(self.lint(self.save(launcher(w=ec2(name))))), ["assumed"])

    def test_what_gcp_attaches(self):
        guest = {"acceleratorType": "zones/z/acceleratorTypes/nvidia-l4", "acceleratorCount": 2}
        config = launcher(
            "gcp", w={"resources": {"CPU": 4}, "node_config": {"guestAccelerators": [guest]}}
        )
        worker = self.worker(config)
        self.assertEqual((worker["resources"]["GPU"], worker["accelerator_type"]), (2, "L4"))
        hints = " ".join(found["hint"] for found in self.lint(self.save(config)))
        self.assertIn('resources: {"CPU": 4, "GPU": 2, "accelerator_type:L4": 1}', hints)
        tpu = launcher(
            "gcp", w={"resources": {"CPU": 4}, "node_config": {"acceleratorType": "v4-16"}}
        )
        self.assertEqual(self.worker(tpu)["resources"]["TPU-v4-16-head"], 1)

    def test_a_config_without_types_has_rays_defaults(self):
        for provider in ["aws", "gcp", "azure"]:
            config = self.save({"provider": {"type": provider}})
            plan = self.plan(config, "--demand", "CPU=2,count=4")
            self.assertEqual((plan["launch"][0]["count"], plan["unmet"][0]["count"]), (2, 1))
            self.assertIn("assumed", codes(plan["warnings"]))

    def test_only_what_ray_may_detect_is_no_error(self):
        neuron = cluster(group("w", {"cpu": 4, "aws.amazon.com/neuron": 1}))
        for config, demand, error in [
            (launcher(w=ec2("inf2.xlarge")), "neuron_cores=2", False),
            (launcher(w=ec2("m5.metal")), "CPU=64", False),
            (launcher(w=ec2("m5.large")), "GPU=1", True),
            (launcher(w=ec2("m5.large")), "CPU=3", True),
            (neuron, "neuron_cores=2", False),
            (cluster(group("w", GPU)), "GPU=1,accelerator_type=T4", False),
            (cluster(group("w", GPU)), "GPU=2,accelerator_type=T4", True),
            (cluster(group("w", GPU)), "GPU=1,selector.ray.io/accelerator-type=T4", False),
            (cluster(), "accelerator_type=T4", True),
        ]:
            found = self.lint(self.save(config), "--demand", demand)
            self.assertTrue(found, demand)
            self.assertEqual("never-fits" in codes(found), error, demand)

    def test_the_dearest_row_that_is_bought_in_the_same_way_gives_the_price(self):
        rows = [
            "a,spot,2",
            "b,on-demand,7",
            "b,spot,3",
            "a,on-demand,8",
            "c,spot,1",
            "c,on-demand,6",
        ]
        prices = "name,vcpu,zone,capacity_type,price\n" + "".join(f"big,4,{row}\n" for row in rows)
        prices = self.save(prices, "prices.csv")
        aws, gcp = {"InstanceType": "big"}, {"machineType": "zones/a/machineTypes/big"}
        stops = {"onHostMaintenance": "TERMINATE"}
        for provider, config, price in [
            ("aws", aws, 8),
            ("aws", aws | {"InstanceMarketOptions": {"MarketType": "spot"}}, 3),
            ("azure", {"azure_arm_parameters": {"vmSize": "Big"}}, 8),
            ("azure", {"azure_arm_parameters": {"vmSize": "Big", "priority": "Spot"}}, 3),
            ("gcp", gcp | {"scheduling": [stops]}, 8),
            ("gcp", gcp | {"scheduling": [{"preemptible": False}]}, 8),
            ("gcp", gcp | {"scheduling": [{"preemptible": True}, stops]}, 3),
            ("gcp", gcp | {"scheduling": [stops | {"preemptible": True}]}, 3),
            ("gcp", gcp | {"scheduling": stops | {"preemptible": True}}, 3),
            ("gcp", gcp | {"scheduling": [{"provisioningModel": "SPOT"}]}, 3),
        ]:
            worker = self.worker(launcher(provider, w={"node_config": config}), prices)
            self.assertEqual((worker["price"], worker["resources"]["CPU"]), (price, 4), config)

    def test_a_kuberay_group_is_priced_only_by_a_row_of_its_own_name(self):
        on_g5 = {"nodeSelector": {"node.kubernetes.io/instance-type": "g5.xlarge"}}
        file = self.listed(cluster(group("w", GPU, pod=on_g5)))
        head = "headgroup,4,8,0,,0.2\n"
        for more, price in [(head, None), (head + "w,4,8,1,A10G,0.7\n", 0.7)]:
            _, worker = self.convert(file, self.save(PRICES + more, "prices.csv"))["node_types"]
            self.assertEqual((worker.get("price"), worker["accelerator_type"]), (price, "A10G"))

    def test_a_stated_price_outranks_the_lists(self):
        stated = self.save({"node_types": [{"name": "w", "price": 0.4}]}, "own.json")
        config = launcher(w=ec2("g5.xlarge"))
        self.assertEqual(self.worker(config, self.save(PRICES, "prices.csv"), stated)["price"], 0.4)

    def test_stated_memory_is_kept_beside_what_a_name_gives(self):
        config = launcher(w=ec2("m5.2xlarge", resources={"memory": 2**30}))
        self.assertEqual(self.worker(config)["resources"], {"CPU": 8, "memory": 2**30})
        (found,) = self.lint(self.save(config))
        self.assertTrue(found["message"].endswith("gets CPU 8."), found)

    def test_devices_that_ray_may_find_once_a_node_runs(self):
        gaudi = cluster(group("w", {"cpu": 4, "habana.ai/gaudi": 1}))
        tpu = launcher(
            "gcp", w={"resources": {"CPU": 4}, "node_config": {"machineType": "ct5p-hightpu-4t"}}
        )
        for config, demand, error in [
            (gaudi, "HPU=1", False),
            (cluster(), "HPU=1", True),
            (
                cluster(group("w", {"cpu": 4, "aws.amazon.com/neurondevice": 1})),
                "neuron_cores=2",
                False,
            ),
            (launcher(w=ec2("dl1.24xlarge")), "HPU=8", False),
            (launcher(w=ec2("dl1.24xlarge")), "licence=1", True),
            (tpu, "TPU=4", False),
            (launcher(w=ec2("g5g.metal")), "GPU=1", False),
            (launcher(w=ec2("inf2.xlarge")), "accelerator_type:aws-neuron-core=0.001", False),
            (cluster(group("w", GPU)), "GPU=1,accelerator_type:T4=0.001", False),
            (cluster(), "accelerator_type:T4=0.001", True),
        ]:
            found = self.lint(self.save(config), "--demand", demand)
            self.assertEqual("never-fits" in codes(found), error, demand)


class Notations(Case):
    def work(self, option, spec):
        problem = self.convert(self.listed(cluster()), option, spec)
        return problem["gangs" if option == "--gang" else "demands"][0]

    def test_demands(self):
        for spec, resources, count in [
            ("{'CPU': 3.0}", {"CPU": 3}, 1),
            ('{"GPU": 0.5, "A": 1} * 4', {"GPU": 0.5, "A": 1}, 4),
            (" {'CPU': 1.0}: 12+ pending tasks/actors", {"CPU": 1}, 12),
            ("{num_gpus: 1, resources: {A: 2}, count: 3}", {"GPU": 1, "A": 2}, 3),
            ('num_cpus=2, resources={"A": 1, "B": 2}', {"CPU": 2, "A": 1, "B": 2}, 1),
            ("@ray.remote(num_gpus=1, accelerator_type='T4')", {"GPU": 1}, 1),
        ]:
            work = self.work("--demand", spec)
            self.assertEqual((work["resources"], work.get("count", 1)), (resources, count))
        self.assertIn(work["accelerator_type"], ["T4", ["T4"]])

    def test_gangs(self):
        for spec, strategy, copies in [
            ("[{'GPU': 1}, {'GPU': 1}]", "PACK", [1, 1]),
            (
                "{'GPU': 1.0} * 2, {'GPU': 1.0} * 3 (SPREAD): 1+ pending placement groups",
                "SPREAD",
                [2, 3],
            ),
        ]:
            gang = self.work("--gang", spec)
            self.assertEqual(gang.get("strategy", "PACK"), strategy)
            self.assertEqual(
                [(bundle["resources"], bundle.get("count", 1)) for bundle in gang["bundles"]],
                [({"GPU": 1}, count) for count in copies],
            )

    def test_what_would_be_misread_is_refused(self):
        file = self.listed(cluster())
        for spec, phrase in [
            ("{'GPU': 1.0} * 2 (PACK)", "--gang"),
            ("num_gpus=1,GPU=2", "repeated"),
            ("{resources: {CPU: 1}, cont: 3}", "count"),
        ]:
            self.refused(["plan", file, "--demand", spec], phrase)


class Advice(Case):
    def hint(self, names, *kinds):
        file = self.listed(cluster(*(group(name, GPU) for name in names)))
        demands = [f"--demand=GPU=1,accelerator_type={kind}" for kind in kinds]
        return self.plan(file, *demands)["unmet"][0]["hint"]

    def test_no_group_is_guessed(self):
        self.assertIn("of group b-a10g, write", self.hint(["a", "b-a10g"], "A10G"))
        self.assertIn("of group b, write", self.hint(["a-t4", "b"], "A10G"))
        for hint in [self.hint(["a", "b"], "A10G"), self.hint(["a"], "A10G", "T4")]:
            self.assertIn("of the group that has it, write", hint)
        self.assertNotIn("a-t4", self.hint(["a-t4"], "A10G"))

    def test_one_line_has_all_changes_to_a_groups_resources(self):
        selector = {"nodeSelector": {"cloud.google.com/gke-accelerator": "nvidia-l4"}}
        workers = group("w", GPU, pod=selector, rayStartParams={"resources": '{"Rendrer": 1}'})
        found = self.lint(self.listed(cluster(workers)), "--demand", "Renderer=1")
        (line,) = [one["hint"].split("write: ")[1] for one in found if "write: " in one["hint"]]
        workers["rayStartParams"]["resources"] = json.loads(line.removeprefix("resources: "))
        self.assertEqual(self.lint(self.listed(cluster(workers)), "--demand", "Renderer=1"), [])

    def test_what_kuberay_rejects(self):
        v2 = {"autoscalerOptions": {"version": "v2"}}
        restarts = group(pod={"restartPolicy": "Always"})
        both = cluster(**v2)
        head = both["spec"]["headGroupSpec"]["template"]["spec"]["containers"][0]
        head["env"] = [{"name": "RAY_enable_autoscaler_v2", "value": "1"}]
        for manifest, rejected in [
            (cluster(group(priority=1), **v2), True),
            (cluster(group(priority=1), rayVersion="2.56.0"), True),
            (cluster(group(priority=1), rayVersion="2.9.3", **v2), True),
            (cluster(group(priority=1), rayVersion="2.56.0", **v2), False),
            (cluster(restarts, **v2), True),
            (cluster(restarts), False),
            (both, True),
        ]:
            self.assertEqual(
                codes(self.lint(self.listed(manifest))), ["operator-rejects"] * rejected
            )

    def test_a_fallback_is_taken_only_if_the_first_choice_cannot_be(self):
        options = {
            "label_selector": {"tier": "a"},
            "fallback_strategy": [{"label_selector": {"tier": "b"}}],
        }
        deployment = {"name": "D", "num_replicas": 1, "ray_actor_options": options}
        config = json.dumps({"applications": [{"name": "x", "deployments": [deployment]}]})
        for most, launch in [(1, "a"), (0, "b")]:
            first = group("a", {"cpu": 32}, labels={"tier": "a"}, maxReplicas=most)
            spec = cluster_spec(first, group("b", labels={"tier": "b"}))
            service = resource(
                "RayService", "s", {"rayClusterConfig": spec, "serveConfigV2": config}
            )
            self.assertEqual(counts(self.plan(self.listed(service))["launch"]), {launch: 1})

    def test_a_long_list_of_candidates_is_cut(self):
        self.assertIn("not stated for a, b, c, d, e, f and more:", self.hint("abcdefgh", "A10G"))

    def test_two_groups_that_are_named_after_the_accelerator_are_both_candidates(self):
        self.assertIn("not stated for a-t4, b-t4:", self.hint(["a-t4", "b-t4"], "T4"))


if __name__ == "__main__":
    unittest.main()
