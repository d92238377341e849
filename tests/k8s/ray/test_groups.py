"""Groups become node types, and the inputs one cluster."""

import unittest

from manifests import Case, cluster, cluster_spec, codes, counts, group, pod, resource

GPU = {"cpu": 4, "nvidia.com/gpu": 1}


class Resources(Case):
    def offers(self, **fields):
        return self.types(cluster(group(**fields)))["w"]["resources"]

    def test_limits_come_before_requests_and_round_up(self):
        found = self.offers(limits={"cpu": "2500m"}, requests={"cpu": 1, "memory": "1Ki"})
        self.assertEqual(found, {"CPU": 3, "memory": 1024})

    def test_a_zero_limit_falls_through_to_the_request(self):
        self.assertEqual(self.offers(limits={"cpu": 0}, requests={"cpu": 2}), {"CPU": 2})

    def test_parameters_hide_limits(self):
        found = self.offers(limits=GPU, rayStartParams={"num-gpus": "0", "num-cpus": "9"})
        self.assertEqual(found, {"CPU": 9, "GPU": 0})

    def test_the_first_gpu_by_name_counts(self):
        found = self.offers(limits={"cpu": 1, "nvidia.com/gpu": 2, "amd.com/gpu": 1})
        self.assertEqual(found["GPU"], 1)

    def test_top_level_resources_are_read_as_the_operator_does(self):
        found = self.offers(resources={"cpu": "1500m", "nvidia.com/gpu": "2", "Half": "0.5"})
        self.assertEqual(found, {"CPU": 2, "GPU": 2, "Half": 0.5})

    def test_every_quoting_of_the_resources_string(self):
        for text in ["'{\"A\": 2}'", '"{\\"A\\": 2}"', '{"A": 2}', "\"{'A': 2}\"", {"A": 2}]:
            with self.subTest(text):
                found = self.offers(limits=GPU, rayStartParams={"resources": text})
                self.assertEqual(found, {"CPU": 4, "GPU": 1, "A": 2})

    def test_a_declared_tpu_wins_over_the_limit(self):
        parameters = {"resources": "'{\"TPU\": 2}'"}
        found = self.offers(limits={"cpu": 1, "google.com/tpu": 4}, rayStartParams=parameters)
        self.assertEqual(found["TPU"], 2)

    def test_node_selectors_name_the_accelerator(self):
        for key, value, accelerator in [
            ("cloud.google.com/gke-accelerator", "nvidia-tesla-t4", "T4"),
            ("cloud.google.com/gke-accelerator", "nvidia-h100-mega-80gb", "H100"),
            ("k8s.amazonaws.com/accelerator", "nvidia-tesla-v100", "V100"),
            ("karpenter.k8s.aws/instance-gpu-name", "a10g", "A10G"),
            ("nvidia.com/gpu.product", "NVIDIA-A100-SXM4-80GB", "A100"),
            ("node.kubernetes.io/instance-type", "g6e.xlarge", "L40S"),
            ("team", "a100", None),
        ]:
            found = self.types(cluster(group(limits=GPU, pod={"nodeSelector": {key: value}})))
            self.assertEqual(found["w"].get("accelerator_type"), accelerator)

    def test_affinity_names_it_only_if_all_values_agree(self):
        for values, accelerator in [(["g5.xlarge", "g5.2xlarge"], "A10G"), (["g5", "g6"], None)]:
            test = {"key": "node.kubernetes.io/instance-type", "operator": "In", "values": values}
            terms = {"nodeSelectorTerms": [{"matchExpressions": [test]}]}
            affinity = {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": terms}}
            found = self.types(cluster(group(limits=GPU, pod={"affinity": affinity})))
            self.assertEqual(found["w"].get("accelerator_type"), accelerator)


class Counts(Case):
    def test_a_slice_is_a_replica_with_one_head_resource(self):
        selector = {
            "cloud.google.com/gke-tpu-accelerator": "tpu-v5p-slice",
            "cloud.google.com/gke-tpu-topology": "2x2x4",
        }
        limits = {"cpu": 1, "google.com/tpu": 4}
        manifest = cluster(group(limits=limits, pod={"nodeSelector": selector}, numOfHosts=4))
        found = self.types(manifest)["w"]
        self.assertEqual((found["hosts"], found["replica_resources"]), (4, {"TPU-v5p-32-head": 1}))
        plan = self.plan(self.listed(manifest), "--demand", "TPU-v5p-32-head=1,count=2")
        self.assertEqual(counts(plan["launch"]), {"w": 2})

    def test_replicas_are_clamped_as_the_operator_does(self):
        found = self.types(
            cluster(group("low", minReplicas=2), group("high", replicas=9, maxReplicas=3))
        )
        self.assertEqual((found["low"]["ordered"], found["high"]["ordered"]), (2, 3))

    def test_fields_that_are_copied(self):
        worker = group(priority=-3, idleTimeoutSeconds=0, labels={"zone": "a"})
        worker["template"]["metadata"] = {"annotations": {"scaleplan/price": "0.25"}}
        manifest = cluster(worker, autoscalerOptions={"idleTimeoutSeconds": 7})
        problem = self.convert(self.listed(manifest))
        found = [problem["node_types"][1][key] for key in ("priority", "idle_timeout_s", "price")]
        self.assertEqual(found, [-3, 0, 0.25])
        self.assertEqual(problem["node_types"][1]["labels"], {"zone": "a"})
        self.assertEqual(problem["policy"], {"idle_timeout_s": 7})

    def test_conservative_launches_as_many_as_run(self):
        manifest = cluster(group(replicas=2), autoscalerOptions={"upscalingMode": "Conservative"})
        plan = self.plan(self.listed(manifest, pod("a"), pod("b")), "--demand", "CPU=4,count=5")
        self.assertEqual(counts(plan["launch"]), {"w": 2})
        self.assertIn("upscalingMode: Default", plan["unmet"][0]["hint"])

    def test_a_suspended_cluster_launches_nothing(self):
        plan = self.plan(self.listed(cluster(suspend=True)), "--demand", "CPU=1")
        self.assertEqual(plan["launch"], [])
        self.assertIn("suspend: false", plan["unmet"][0]["hint"])

    def test_bad_values_are_refused_with_their_line(self):
        start = "kind: RayCluster\nspec:\n  workerGroupSpecs:\n  - groupName: w\n    "
        for line, phrase in [
            ("maxReplicas: many", "maxReplicas must be a whole number"),
            ("minReplicas: -1", "minReplicas must be from 0"),
            ("minReplicas: 3\n    maxReplicas: 2", "above its maxReplicas"),
            ("template: {spec: {containers: [{resources: {limits: {cpu: 4x}}}]}}", "cpu must be"),
            ("template: [1]", "template must be a map"),
            ('maxReplicas: "{{ .Values.most }}"', "helm template"),
            ("template: {metadata: {annotations: {scaleplan/price: '1,5'}}}", "a price"),
        ]:
            self.refused(["plan", self.save(start + line)], "p.yaml:5:", phrase)
        self.refused(["plan", self.listed(cluster(group(), group()))], "name of an earlier one")


class Choice(Case):
    def service_and_child(self, child, *groups):
        owner = [{"kind": "RayService", "name": "s"}]
        return cluster(*groups, name=child, metadata={"ownerReferences": owner})

    def test_several_clusters_need_a_choice(self):
        other = cluster(group("x"), metadata={"namespace": "web"})
        file = self.listed(cluster(), other, pod("mine"), pod("theirs", "x", namespace="web"))
        self.refused(["plan", file], "ml/c, web/c", "--cluster", "--layer")
        self.refused(["plan", file, "--cluster", "c"], "2 Ray clusters")
        self.refused(["plan", file, "--cluster", "ml/d"], "names none", "ml/c")
        self.assertEqual(set(self.nodes(file, "--cluster", "web/c")), {"theirs", "c-head"})

    def test_a_service_and_its_child_are_one(self):
        service = resource("RayService", "s", {"rayClusterConfig": cluster_spec(group("old"))})
        child = self.service_and_child("s-1", group("live"))
        self.assertEqual(list(self.types(service, child)), ["headgroup", "live"])

    def test_during_an_upgrade_the_service_stands_for_its_active_cluster(self):
        status = {"activeServiceStatus": {"rayClusterName": "s-2"}}
        service = resource("RayService", "s", {"rayClusterConfig": cluster_spec()}, status)
        file = self.listed(service, self.service_and_child("s-1"), self.service_and_child("s-2"))
        self.refused(["plan", file], "ml/s-1 (of s), ml/s-2 (of s)")
        self.assertEqual(list(self.nodes(file, "--cluster", "ml/s")), ["s-2-head"])

    def test_slips_that_would_lose_an_object_are_refused(self):
        for kind in ["raycluster", "RayClusters"]:
            self.refused(
                ["plan", self.listed(cluster() | {"kind": kind})], "Did you mean RayCluster?"
            )
        launcher = "head_node_type: Head\navailable_node_types: {head: {resources: {CPU: 1}}}"
        self.refused(["plan", self.save(launcher)], "p.yaml:1: head_node_type must be")

    def test_a_launcher_of_unknown_machines_is_refused(self):
        config = self.save("cluster_name: minimal\nprovider: {type: local}")
        self.refused(["plan", config], "List them under available_node_types")

    def test_a_later_copy_of_an_object_wins(self):
        found = self.types(cluster(group("a")), cluster(group("b")))
        self.assertEqual(list(found), ["headgroup", "b"])

    def test_a_typed_list_gives_its_items_their_kind(self):
        item = {key: value for key, value in cluster().items() if key != "kind"}
        problem = self.convert(self.save({"items": [item], "kind": "RayClusterList"}, "l.json"))
        self.assertEqual(len(problem["node_types"]), 2)

    def test_layers(self):
        node = {
            "kind": "Node",
            "metadata": {"name": "n", "labels": {"node.kubernetes.io/instance-type": "big"}},
            "status": {
                "allocatable": {"cpu": 8, "memory": "8Gi", "pods": 110},
                "conditions": [{"type": "Ready", "status": "True"}],
            },
        }
        file = self.listed(node, cluster(group(replicas=3)))
        plan = self.plan(file, "--demand", "CPU=4,count=4")
        self.assertEqual(
            (counts(plan["launch"]), codes(plan["warnings"])), ({"w": 1}, ["not-modelled"])
        )
        # The head with its autoscaler and three workers take 16.5 CPUs, and the Node has 8.
        self.assertEqual(counts(self.plan(file, "--layer", "kubernetes")["launch"]), {"big": 2})
        self.refused(["plan", self.listed(node), "--layer", "ray"], "--layer kubernetes")
        self.refused(["plan", file, "--layer", "pods"], "ray or kubernetes")
        self.refused(["plan", self.listed({"kind": "Secret"})], "nothing to plan")


if __name__ == "__main__":
    unittest.main()
