"""Serve configs and jobs become waiting work."""

import unittest

import yaml
from manifests import Case, cluster, cluster_spec, codes, counts, group, pod, resource

ONE_CPU = {"ray_actor_options": {"num_cpus": 1}}


def service(*deployments, status=None, config=None, **application):
    application = {"name": "app", "deployments": list(deployments), **application}
    text = yaml.safe_dump({"applications": [application], **(config or {})})
    workers = group(limits={"cpu": 4, "nvidia.com/gpu": 2})
    spec = {"serveConfigV2": text, "rayClusterConfig": cluster_spec(workers)}
    return resource("RayService", "s", spec, status)


def model(**fields):
    return service(args={"llm_configs": [{"model_loading_config": {"model_id": "m"}, **fields}]})


def shapes(entries):
    return [(entry["resources"], entry.get("count", 1)) for entry in entries]


class Serve(Case):
    def test_replicas(self):
        for fields, fewest, most in [
            ({}, 1, 1),
            ({"num_replicas": 3}, 3, 3),
            ({"num_replicas": "auto"}, 1, 100),
            ({"num_replicas": "auto", "autoscaling_config": {"min_replicas": 2}}, 2, 100),
            ({"autoscaling_config": {"min_replicas": 0, "max_replicas": 7}}, 0, 7),
        ]:
            file = self.listed(service({"name": "D", **ONE_CPU, **fields}))
            for which, wanted in [("min", fewest), ("max", most)]:
                demands = self.convert(file, "--serve-replicas", which).get("demands", [])
                self.assertEqual(sum(demand["count"] for demand in demands), wanted, fields)

    def test_target_capacity_scales_them(self):
        manifest = service({"name": "D", "num_replicas": 5}, config={"target_capacity": 50})
        self.assertEqual(self.convert(self.listed(manifest))["demands"][0]["count"], 3)

    def test_actor_options(self):
        options = {
            "num_cpus": 0,
            "num_gpus": 0.25,
            "memory": 1e9,
            "resources": {"A": 2},
            "accelerator_type": "L4",
            "label_selector": {"zone": "in(a, b)", "market": "!spot"},
            "fallback_strategy": [{"label_selector": {"zone": "c"}}],
        }
        manifest = service({"name": "D", "ray_actor_options": options, "max_replicas_per_node": 2})
        (demand,) = self.convert(self.listed(manifest))["demands"]
        self.assertEqual(demand["resources"], {"GPU": 0.25, "memory": 1e9, "A": 2})
        self.assertEqual((demand["id"], demand["max_per_node"]), ("app/D", 2))
        self.assertIn("L4", demand["accelerator_type"])
        wanted = "[{market: {not: [spot]}, zone: [a, b]}, {zone: c}]"
        same = self.save(f"node_types: []\ndemands: [{{selector: {wanted}}}]")
        self.assertEqual(demand["selector"], self.convert(same)["demands"][0]["selector"])

    def test_the_older_config_holds_text_within_text(self):
        deployment = {
            "name": "D",
            "autoscalingConfig": "min_replicas: 2\nmax_replicas: 5",
            "rayActorOptions": {"numGpus": 1, "resources": '{"A": 1}'},
        }
        spec = {"serveConfig": {"deployments": [deployment]}, "rayClusterConfig": cluster_spec()}
        problem = self.convert(self.listed(resource("RayService", "s", spec)))
        self.assertEqual(shapes(problem["demands"]), [({"CPU": 1, "GPU": 1, "A": 1}, 2)])
        self.assertEqual(self.plan("list.json")["warnings"], [])

    def test_each_replica_of_a_placement_group_is_a_gang(self):
        bundles = {"placement_group_bundles": [{"GPU": 1}] * 3, "num_replicas": 2}
        manifest = service({"name": "D", "placement_group_strategy": "STRICT_SPREAD", **bundles})
        self.assertEqual(counts(self.plan(self.listed(manifest))["launch"]), {"w": 3})
        manifest = service({"name": "D", **bundles, "num_replicas": 2**31 - 1})
        self.refused(["plan", self.listed(manifest)], "more than 100000 bundles")

    def test_resources_in_code_are_pointed_out(self):
        for manifest in [
            service({"name": "D"}),
            service(),
            service(args={"llm_configs": ["m.yaml"]}),
        ]:
            self.assertEqual(codes(self.plan(self.listed(manifest))["warnings"]), ["not-modelled"])

    def test_a_misspelt_option_is_pointed_out(self):
        manifest = service({"name": "D", "num_replicas": 1, "ray_actor_options": {"num_gpu": 1}})
        (found,) = self.plan(self.listed(manifest))["warnings"]
        self.assertEqual(
            (found["code"], found["hint"]), ("field-misspelt", "Rename it to num_gpus.")
        )

    def test_a_model_takes_a_bundle_for_each_device(self):
        engine = {"tensor_parallel_size": 2, "pipeline_parallel_size": 3}
        (gang,) = self.convert(self.listed(model(engine_kwargs=engine, accelerator_type="L4")))[
            "gangs"
        ]
        self.assertEqual(shapes(gang["bundles"]), [({"GPU": 1, "CPU": 1}, 1), ({"GPU": 1}, 5)])
        self.assertTrue(all("L4" in bundle["accelerator_type"] for bundle in gang["bundles"]))

    def test_data_parallel_ranks_are_replicas_on_one_node_each(self):
        engine = {"tensor_parallel_size": 2, "data_parallel_size": 3}
        gangs = self.convert(self.listed(model(engine_kwargs=engine)))["gangs"]
        self.assertEqual([gang["strategy"] for gang in gangs], ["STRICT_PACK"] * 3)

    def test_a_model_may_state_its_bundles(self):
        manifest = model(
            placement_group_config={"bundles": [{"GPU": 0.5}]},
            deployment_config={"num_replicas": 4},
        )
        found = shapes(self.convert(self.listed(manifest))["demands"])
        self.assertEqual(found, [({"GPU": 0.5, "CPU": 1}, 4)])

    def test_a_model_may_state_one_bundle_for_all_workers(self):
        each = {"GPU": 1, "CPU": 4}
        for fields in [
            {"placement_group_config": {"bundle_per_worker": each}},
            {"resources_per_bundle": each},
        ]:
            manifest = model(engine_kwargs={"tensor_parallel_size": 4}, **fields)
            (gang,) = self.convert(self.listed(manifest))["gangs"]
            self.assertEqual(shapes(gang["bundles"]), [({"GPU": 1, "CPU": 5}, 1), (each, 3)])

    def test_a_model_with_a_tpu_topology_stays_on_one_slice(self):
        manifest = model(
            accelerator_type="TPU-V6E",
            accelerator_config={"kind": "tpu", "topology": "4x4"},
            engine_kwargs={"tensor_parallel_size": 16},
        )
        (gang,) = self.convert(self.listed(manifest))["gangs"]
        self.assertEqual(
            (gang["within"], shapes(gang["bundles"])[1]), ("replica", ({"TPU": 1}, 15))
        )

    def test_gang_scheduling_is_pointed_out(self):
        manifest = service(
            {"name": "D", "num_replicas": 2, **ONE_CPU, "gang_scheduling_config": {"gang_size": 2}}
        )
        self.assertEqual(codes(self.plan(self.listed(manifest))["warnings"]), ["not-modelled"])

    def test_work_may_select_a_group_by_rays_own_label(self):
        options = {"label_selector": {"ray.io/node-group": "w"}}
        deployment = {"name": "D", "num_replicas": 1, "ray_actor_options": options}
        plan = self.plan(self.listed(service(deployment)))
        self.assertEqual((counts(plan["launch"]), plan["unmet"]), ({"w": 1}, []))
        self.assertIn("labels: {ray.io/node-group: w}", plan["warnings"][0]["hint"])

    def test_a_config_may_be_a_file_of_its_own(self):
        deployments = [{"name": "D", "num_replicas": 5, **ONE_CPU}]
        config = self.save({"applications": [{"deployments": deployments}]}, "serve.yaml")
        types = self.save("node_types: [{name: w, resources: {CPU: 4}}]")
        for where in [self.listed(cluster()), types]:
            self.assertEqual(counts(self.plan(where, config)["launch"]), {"w": 2})
        self.refused(["plan", config], "a Serve config does not say what can be launched")

    def test_a_fault_has_its_line_within_the_config(self):
        text = (
            "kind: RayService\nspec:\n  serveConfigV2: |\n    applications:\n    - deployments:\n"
        )
        text += "      - num_replicas: few\n  rayClusterConfig: {headGroupSpec: {}}\n"
        self.refused(["plan", self.save(text)], "p.yaml:6:", "num_replicas")


class LiveService(Case):
    def live(self, health="UPDATING", **fields):
        statuses = {"app": {"serveDeploymentStatuses": {"D": {"status": health}}}}
        status = {"activeServiceStatus": {"rayClusterName": "c", "applicationStatuses": statuses}}
        scaling = {"autoscaling_config": {"min_replicas": 4, "max_replicas": 10}}
        manifest = service({"name": "D", **ONE_CPU, **scaling, **fields}, status=status)
        return self.listed(manifest, cluster(group(replicas=1)), pod("a"))

    def test_healthy_replicas_do_not_wait(self):
        self.assertEqual(counts(self.plan(self.live())["launch"]), {"w": 1})
        self.assertEqual(self.plan(self.live("HEALTHY"))["launch"], [])

    def test_usage_replaces_the_config_but_prices_do_not(self):
        usage = self.save("nodes: [{id: a, used: {CPU: 4}}]")
        self.assertNotIn("demands", self.convert(self.live(), usage))
        prices = self.save("node_types: [{name: w, price: 1}]")
        self.assertEqual(len(self.convert(self.live(), prices)["demands"]), 1)

    def test_the_peak_counts_running_replicas_once(self):
        plan = self.plan(self.live("HEALTHY"), "--serve-replicas", "max")
        self.assertEqual(counts(plan["launch"]), {"w": 2})
        packed = {
            "placement_group_bundles": [{"CPU": 1}, {"CPU": 2}],
            "placement_group_strategy": "STRICT_PACK",
        }
        floors = self.convert(self.live(**packed), "--serve-replicas", "max")["floors"]
        self.assertEqual(shapes(floors), [({"CPU": 3}, 10)])


class Jobs(Case):
    ENTRYPOINT = {"entrypointNumCpus": 0.5, "entrypointResources": '{"A": 1}'}

    def test_an_entrypoint_waits_until_the_job_runs(self):
        spec = {"rayClusterSpec": cluster_spec(), **self.ENTRYPOINT}
        problem = self.convert(self.listed(resource("RayJob", "j", spec)))
        self.assertEqual(shapes(problem["demands"]), [({"CPU": 0.5, "A": 1}, 1)])
        running = resource("RayJob", "j", spec, {"jobStatus": "RUNNING"})
        self.assertNotIn("demands", self.convert(self.listed(running)))

    def test_a_finished_job_is_no_cluster_to_choose_from(self):
        spec = {"rayClusterSpec": cluster_spec(group("old")), **self.ENTRYPOINT}
        job = resource("RayJob", "j", spec, {"jobDeploymentStatus": "Failed"})
        self.assertEqual(sorted(self.types(job, cluster())), ["headgroup", "w"])
        self.assertNotIn("demands", self.convert(self.listed(job)))

    def test_a_cron_job_is_its_job_until_it_is_applied(self):
        template = {"rayClusterSpec": cluster_spec(group("nightly")), **self.ENTRYPOINT}
        cron = resource("RayCronJob", "j", {"schedule": "0 0 * * *", "jobTemplate": template})
        self.assertEqual(self.convert(self.listed(cron))["demands"][0]["id"], "j/entrypoint")
        cron["metadata"]["resourceVersion"] = "7"
        self.assertEqual(sorted(self.types(cron, cluster())), ["headgroup", "w"])

    def test_jobs_may_select_a_cluster(self):
        spec = {"clusterSelector": {"ray.io/cluster": "c"}, **self.ENTRYPOINT}
        jobs = [resource("RayJob", name, spec) for name in "jk"]
        self.assertEqual(len(self.convert(self.listed(*jobs, cluster()))["demands"]), 2)
        self.refused(["plan", self.listed(jobs[0])], "runs on the RayCluster c")


if __name__ == "__main__":
    unittest.main()
