"""Price lists in the layouts that vendors export. The figures are our own."""

import json
import unittest

from support import Case

ZONE = "topology.kubernetes.io/zone"
CAPACITY = "karpenter.sh/capacity-type"
GIB = 1 << 30

COMPARISON = """\
Name,API Name,Instance Memory,vCPUs,GPUs,GPU model,Arch,Max IPs,Disk: warm,On Demand,Spot cost
Tiny,t.nano,0.5 GiB,2 vCPUs  for a 1h burst,0,None,"i386, x86_64",4,No,$0.004 hourly,$0.001 hourly
Graphics,g.big,"1,024 GiB",96 vCPUs,8,NVIDIA T4 Tensor Core,x86_64,9,No,"$7,300 monthly",unavailable
Inference,inf.one,8 GiB,4 vCPUs,1,AWS Inferentia,x86_64,9,No,$0.2 hourly,$0.1 hourly
Rare,r.one,8 GiB,4 vCPUs,0,None,arm64,9,No,unavailable,$0.3 hourly
"""
CATALOG = """\
InstanceType,AcceleratorName,AcceleratorCount,vCPUs,MemoryGiB,Price,SpotPrice,Region,\
AvailabilityZone
m,,,4.0,16.0,0.2,0.05,east,east-a
m,,,4.0,16.0,0.2,,east,east-b
m,,,4.0,16.0,0.1,0.04,west,west-a
,V100,1,,,2.5,0.7,east,east-a
"""


def size(name, **more):
    return {
        "InstanceType": name,
        "ProcessorInfo": {"SupportedArchitectures": ["i386", "x86_64"]},
        "VCpuInfo": {"DefaultVCpus": 4, "DefaultCores": 2},
        "MemoryInfo": {"SizeInMiB": 16384},
        **more,
    }


def spot(name, zone, price, hour, product="Linux/UNIX"):
    return {
        "InstanceType": name,
        "AvailabilityZone": zone,
        "SpotPrice": price,
        "Timestamp": f"2025-03-04T{hour:02}:00:00+00:00",
        "ProductDescription": product,
    }


SIZES = {
    "InstanceTypes": [
        size("m"),
        size("g", GpuInfo={"Gpus": [{"Name": "A10G", "Count": 4}]}),
        size("slice", GpuInfo={"Gpus": [{"Name": "L4", "Count": 0, "GpuPartitionSize": 0.125}]}),
        size(
            "n",
            NeuronInfo={
                "NeuronDevices": [{"Name": "Trainium", "Count": 3, "CoreInfo": {"Count": 2}}]
            },
        ),
    ]
}
HISTORY = {
    "SpotPriceHistory": [
        spot("m", "a", "0.010000", 12, "Windows"),
        spot("m", "a", "0.050000", 9),
        spot("m", "a", "0.070000", 11),
        spot("m", "a", "0.060000", 10),
        spot("m", "b", "0.080000", 9),
        spot("g", "a", "0.400000", 9),
        spot("unheard", "a", "0.001000", 9),
    ]
}


class Prices(Case):
    def setUp(self):
        super().setUp()
        self.save(COMPARISON, "comparison.csv")
        self.save(CATALOG, "catalog.csv")
        self.save(json.dumps(SIZES), "sizes.json")
        self.save(json.dumps(HISTORY), "spot.json")

    def types(self, *words):
        done = self.call("convert", *words)
        self.assertEqual(done.returncode, 0, done.stderr)
        return {kind["name"]: kind for kind in json.loads(done.stdout)["node_types"]}

    def prices(self, *words):
        return {name: kind.get("price") for name, kind in self.types(*words).items()}

    def warnings(self, line):
        return " ".join(each["message"] for each in self.plan(*line.split())["warnings"])

    def test_units_and_devices(self):
        types = self.types("comparison.csv")
        self.assertEqual(
            {name: kind["resources"] for name, kind in types.items()},
            {
                "t.nano": {"CPU": 2, "memory": GIB // 2},
                "g.big": {"CPU": 96, "memory": 1024 * GIB, "GPU": 8},
                "inf.one": {"CPU": 4, "memory": 8 * GIB, "aws.amazon.com/neuron": 1},
            },
        )
        self.assertAlmostEqual(types["g.big"]["price"], 10)
        self.assertEqual(types["g.big"]["accelerator_type"], "T4")
        self.assertEqual(types["t.nano"]["labels"]["kubernetes.io/arch"], "amd64")
        self.assertNotIn("accelerator_type", types["t.nano"])
        self.assertIn("1 row has no price, and is left out: r.one", self.warnings("comparison.csv"))

    def test_gpus_with_their_model(self):
        self.save("API Name,GPUs,On Demand\na,8X V100 (NVlink),$20\nb,1/8th MI25,$1", "p.csv")
        self.assertEqual(
            [
                (kind["resources"], kind["accelerator_type"])
                for kind in self.types("p.csv").values()
            ],
            [({"GPU": 8}, "V100"), ({"GPU": 0.125}, "MI25")],
        )

    def test_vcpus_count_and_cores_do_not(self):
        self.save("Instance type,Cores,vCPUs,Instance size,Price\nm.big,2,4,big,1", "p.csv")
        self.assertEqual(self.types("p.csv")["m.big"]["resources"], {"CPU": 4})

    def test_names_have_as_many_parts_as_it_takes(self):
        self.save(
            "name,zone,spot,cpu,price\nm,a,yes,1,1\nm,b,yes,1,1\nm,a,no,1,2\n"
            "z,a,no,1,1\nz,b,no,1,1\nc,a,yes,1,1\nc,a,no,1,2\none,a,no,1,1",
            "p.csv",
        )
        types = self.types("p.csv")
        names = "m/a/spot m/b/spot m/a/on-demand z/a z/b c/spot c/on-demand one"
        self.assertEqual(list(types), names.split())
        labels = types["m/b/spot"]["labels"]
        self.assertEqual((labels[ZONE], labels["zone"], labels[CAPACITY]), ("b", "b", "spot"))
        self.assertEqual(labels["node.kubernetes.io/instance-type"], "m")

    def test_a_catalog(self):
        self.assertIn("several regions", self.warnings("catalog.csv"))
        self.assertEqual(
            self.warnings("catalog.csv --where region=east"), "1 row has no name, and is left out."
        )
        self.assertEqual(
            self.prices(
                "catalog.csv", "--where", "zone=east-*", "--column", "spot_price=SpotPrice"
            ),
            {"m/east-a/on-demand": 0.2, "m/east-a/spot": 0.05, "m/east-b/on-demand": 0.2},
        )

    def test_another_price(self):
        types = self.types("comparison.csv", "--column", "price=spot cost")
        self.assertEqual([kind["price"] for kind in types.values()], [0.001, 0.1, 0.3])
        self.assertEqual(types["r.one"]["labels"][CAPACITY], "spot")
        self.refused(
            ["convert", "comparison.csv", "--column", "price=Spot"], "Its headings are 'Name', 'API"
        )
        self.refused(["convert", "comparison.csv", "--column", "price"], "is not NAME=HEADING")
        self.assertIn("no column 'Disk'", self.warnings("comparison.csv --column disk=Disk"))

    def test_any_headings(self):
        self.save("Typ;Kerne;Speicher (GiB);Monthly fee;Rang\nm;4;16;146,00;1", "p.csv")
        self.refused(["convert", "p.csv"], "Its headings are 'Typ', 'Kerne', 'Speicher (GiB)'")
        names = [
            "name=Typ",
            "cpu=Kerne",
            "memory=Speicher (GiB)",
            "price=Monthly fee",
            "ignore=Rang",
        ]
        kind = self.types("p.csv", *(f"--column={name}" for name in names))["m"]
        self.assertEqual(kind["resources"], {"CPU": 4, "memory": 16 * GIB})
        self.assertAlmostEqual(kind["price"], 0.2)

    def test_a_trace_takes_the_option_too(self):
        self.save("when,took (min),cpu\n0,1,4", "jobs.csv")
        self.save("name,cpu,price,idle_timeout_s\nm,4,3600,10", "p.csv")
        words = ["--column", "submit_s=when,duration=took (min)", "-o", "json"]
        run = json.loads(self.text("simulate", "p.csv", "jobs.csv", *words))
        self.assertEqual(run["cost"], 60 + 60 + 10)

    def test_no_hint_asks_to_resize_an_instance_type(self):
        self.save("name,cpu,price\nm,4,1", "p.csv")
        self.save("submit_s,duration_s,cpu\n0,1,8", "jobs.csv")
        for line in (
            "plan p.csv --demand CPU=8",
            "plan p.csv --demand CPU=8,GPU=1",
            "simulate p.csv jobs.csv",
        ):
            said = self.text(*line.split())
            self.assertIn("Add a larger type like m, with CPU 8", said)
            self.assertNotIn("Raise", said)

    def test_a_guessed_resource_is_named(self):
        self.save("name,cpu,Max Pods,licences,price\nm,4,29,2,1", "p.csv")
        self.assertIn("taken for a resource: 'licences'.", self.warnings("p.csv"))
        self.assertEqual(self.warnings("p.csv --demand licences=1"), "")

    def test_cells_tell_what_a_heading_does_not(self):
        self.save('name,seats,TPU,spot,zone,price\na,2,v4,0.3,"x,y",1\nb,N/A,v5,0.4,x,1', "p.csv")
        self.save("node_types: [{name: b, resources: {CPU: 1}}]", "more.yaml")
        kind = self.types("p.csv", "more.yaml")["a"]
        self.assertEqual(kind["resources"], {"seats": 2})
        self.assertEqual(set(kind["labels"]), {"node.kubernetes.io/instance-type", "TPU", "zone"})

    def test_a_problem_may_give_what_a_row_lacks(self):
        self.save("name,cpu,price\na,4,\nb,,2\nc,4,3\nd,4,-", "p.csv")
        self.save("node_types: [{name: a, price: 1}, {name: b, resources: {CPU: 1}}]", "more.yaml")
        self.assertEqual(self.prices("p.csv", "more.yaml"), {"a": 1, "b": 2, "c": 3})

    def test_aws_sizes(self):
        types = self.types("sizes.json", "--reserve", "memory=50%")
        base = {"CPU": 4, "memory": 8 * GIB}
        self.assertEqual(
            [kind["resources"] for kind in types.values()],
            [
                base,
                {**base, "GPU": 4},
                {**base, "GPU": 0.125},
                {**base, "aws.amazon.com/neuron": 3, "neuron_cores": 6},
            ],
        )
        self.assertEqual(types["m"]["labels"]["kubernetes.io/arch"], "amd64")
        self.assertTrue(self.plan("sizes.json", "--demand", "CPU=1")["cost"]["estimated"])

    def test_aws_spot_prices(self):
        expected = {"m/a": 0.07, "m/b": 0.08, "g": 0.4}
        self.assertEqual(self.prices("sizes.json", "spot.json"), expected)
        self.assertEqual(self.prices("spot.json", "sizes.json", "--where", "arch=amd64"), expected)
        self.assertEqual(self.types("sizes.json", "spot.json")["g"]["accelerator_type"], "A10G")
        self.assertIn("no size, and is left out: unheard", self.warnings("sizes.json spot.json"))
        self.refused(["convert", "spot.json"], "describe-instance-types")

    def test_three_lists_make_one(self):
        self.save("name,price\nm,0.2", "p.csv")
        self.assertEqual(
            self.prices("sizes.json", "spot.json", "p.csv", "--where", "name=m"),
            {"m/a": 0.07, "m/b": 0.08, "m": 0.2},
        )


if __name__ == "__main__":
    unittest.main()
