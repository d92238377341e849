"""Dynamic resource allocation. check_claims.py in tests/servers tries the real scheduler."""

import unittest

from objects import GPU, answer, container, controller, convert, node, plan, pod, thing

API = "resource.k8s.io/v1"
DRIVER = "gpu.example.com"
POOL = "karpenter.sh/nodepool"
MINE = f"device.attributes['{DRIVER}']"
MEMORY = f"device.capacity['{DRIVER}'].memory"


def device_class(resource=GPU):
    selectors = [{"cel": {"expression": f"device.driver == '{DRIVER}'"}}]
    return thing(
        "DeviceClass", DRIVER, {"selectors": selectors, "extendedResourceName": resource}, api=API
    )


def gpu_node(name, model="A100", count=4, memory="40Gi", generation=1, **fields):
    fields |= {
        "attributes": {"model": {"string": model}, "cores": {"int": 108}, "ecc": {"bool": True}}
    }
    fields |= {"capacity": {"memory": {"value": memory}}}
    devices = [{"name": f"gpu-{i}", **fields} for i in range(count)]
    spec = {
        "driver": DRIVER,
        "nodeName": name,
        "pool": {"name": name, "generation": generation},
        "devices": devices,
    }
    return [
        node(name, {POOL: model}),
        thing("ResourceSlice", f"{name}-{generation}", spec, api=API),
    ]


def requests(expression=None, **fields):
    selectors = [{"cel": {"expression": expression}}] if expression else None
    return {
        "devices": {
            "requests": [
                {
                    "name": "r",
                    "exactly": {"deviceClassName": DRIVER, "selectors": selectors, **fields},
                }
            ]
        }
    }


def claim_template(expression=None, **fields):
    return thing("ResourceClaimTemplate", "t", {"spec": requests(expression, **fields)}, api=API)


def claim(on=None, *devices):
    results = [
        {"request": "r", "driver": DRIVER, "pool": on, "device": device} for device in devices
    ]
    return thing(
        "ResourceClaim",
        "c",
        requests(),
        {"allocation": {"devices": {"results": results}}} if on else None,
        API,
    )


OWN = {
    "resourceClaims": [{"name": "g", "resourceClaimTemplateName": "t"}],
    "containers": [container(cpu=0.1)],
}
SHARED = OWN | {"resourceClaims": [{"name": "g", "resourceClaimName": "c"}]}


def outcome(*objects):
    """Pods by Node, or by the type of new nodes; and the codes of the warnings."""
    found = plan(device_class(), pod("anchor", "a", containers=[{}]), *objects)
    placed = {}
    for placement in found["placements"]:
        where = placement.get("node") or placement["type"]
        placed[where] = placed.get(where, 0) + sum(placement["demands"].values()) * placement.get(
            "count", 1
        )
    return placed, {warning["code"] for warning in found["warnings"]}


def deployment(replicas, spec=OWN):
    return controller("Deployment", "d", replicas=replicas, template=spec)


class Counts(unittest.TestCase):
    def test_slices_give_nodes_and_their_types_the_devices(self):
        found = outcome(
            *gpu_node("a"), claim_template(count=2), pod("b", "a", **OWN), deployment(3)
        )
        self.assertEqual(found, ({"a": 1, "A100": 2}, set()))

    def test_only_the_latest_generation_counts(self):
        slices = [gpu_node("a", count=2, generation=2)[1], gpu_node("a", count=8)[1]]
        found = convert(device_class(), gpu_node("a")[0], *slices)
        self.assertEqual(found["nodes"]["a"]["resources"]["GPU"], 2)

    def test_ordinary_requests_share_the_devices_only_by_the_classs_mapping(self):
        ordinary = pod("ordinary", containers=[container({GPU: 3})])
        objects = [*gpu_node("a"), claim_template(count=2), pod("b", "a", **OWN), ordinary]
        self.assertEqual(outcome(*objects)[0], {"A100": 1})
        self.assertEqual(
            plan(*objects, device_class(None))["unmet"][0]["reason"], "unknown_resource"
        )

    def test_all_devices_and_admin_access(self):
        self.assertEqual(
            outcome(*gpu_node("a"), claim_template(allocationMode="All"), deployment(2))[0],
            {"a": 1, "A100": 1},
        )
        self.assertEqual(
            outcome(*gpu_node("a"), claim_template(adminAccess=True), deployment(9))[0], {"a": 9}
        )

    def test_a_shared_claim_is_charged_once_and_holds_its_pods_to_its_node(self):
        nodes = [*gpu_node("a", count=1), *gpu_node("b", count=1)]
        objects = [*nodes, claim("b", "gpu-0"), pod("first", "b", **SHARED), deployment(3, SHARED)]
        self.assertEqual(outcome(*objects), ({"b": 3}, set()))
        (gang,) = answer("convert", device_class(), *nodes, claim(), deployment(3, SHARED))["gangs"]
        self.assertEqual(gang["strategy"], "STRICT_PACK")
        self.assertEqual(
            sorted((b.get("count", 1), b["resources"].get("GPU", 0)) for b in gang["bundles"]),
            [(1, 1), (2, 0)],
        )

    def test_a_running_pod_is_charged_for_what_it_was_allocated(self):
        status = {"resourceClaimStatuses": [{"name": "g", "resourceClaimName": "c"}]}
        found = convert(
            device_class(),
            *gpu_node("a"),
            claim("a", "gpu-0", "gpu-1"),
            pod("p", "a", status=status, **OWN),
        )
        self.assertEqual(found["nodes"]["a"]["workloads"][0]["resources"]["GPU"], 2)


class Selectors(unittest.TestCase):
    NODES = [*gpu_node("a", "A100"), *gpu_node("h", "H100 NVL", memory="80Gi")]

    def test_each_form_of_test(self):
        for expression, nodes in {
            f"{MINE}.model == 'A100'": "a",
            f'{MINE}["model"] != "A100"': "h",
            f"{MINE}.model.lowerAscii().matches('^.*h100.*$')": "h",
            f"{MINE}.model.matches('1.0$')": "a",
            f"{MINE}.model.startsWith('H') || {MINE}.model.endsWith('00')": "ah",
            f"!({MINE}.model in ['A100', 'T4']) && {MINE}.model.contains('NVL')": "h",
            f"{MINE}.ecc && {MINE}.cores >= 108": "ah",
            f"{MINE}.cores < 108": "",
            f"{MINE}.absent == 'x'": "",
            f"{MEMORY}.isGreaterThan(quantity('40Gi'))": "h",
            f"{MEMORY}.compareTo(quantity('40Gi')) <= 0": "a",
        }.items():
            with self.subTest(expression):
                placed, codes = outcome(
                    *self.NODES, claim_template(expression, count=4), deployment(2)
                )
                self.assertEqual(
                    ("".join(sorted(n for n in placed if n in "ah")), codes), (nodes, set())
                )

    def test_the_rest_is_warned_of(self):
        constrained = claim_template()
        constrained["spec"]["spec"]["devices"]["constraints"] = [{"matchAttribute": "a/b"}]
        mixed = gpu_node("a")
        mixed[1]["spec"]["devices"][0] = gpu_node("a", "T4")[1]["spec"]["devices"][0]
        for objects in (
            [*self.NODES, claim_template(f"has({MINE}.model)")],
            [*self.NODES, claim_template(f"{MINE}.model.matches('[AH]100')")],
            [*self.NODES, claim_template("(" * 1000)],
            [*self.NODES, claim_template(capacity={"requests": {"memory": "1Gi"}})],
            [*self.NODES, constrained],
            [*mixed, claim_template(f"{MINE}.model == 'A100'")],
            [*gpu_node("a", allowMultipleAllocations=True), claim_template()],
            [*gpu_node("a", consumesCounters=[{"counterSet": "s"}]), claim_template()],
            [*gpu_node("a", taints=[{"key": "k"}]), claim_template()],
            [node("a", {POOL: "p"}, {GPU: 1}), claim_template(f"{MINE}.model == 'A100'")],
            [*self.NODES, claim_template(), claim("a", "gpu-0")],
        ):
            self.assertIn("not-modelled", outcome(*objects, deployment(1))[1], objects[-1])

    def test_a_missing_claim_holds_its_pods(self):
        self.assertEqual(outcome(*self.NODES, deployment(2)), ({}, {"held"}))
        self.assertEqual(outcome(*self.NODES, pod("b", "a", **OWN))[1], {"not-modelled"})
