"""Short ways to write other projects' workloads, and to read the gangs that they become."""

from objects import POOLS, answer, container, pod, thing

ZONE = "topology.kubernetes.io/zone"
LWS = "leaderworkerset.sigs.k8s.io/"
JOBSET = "jobset.sigs.k8s.io/"
KUEUE = "kueue.x-k8s.io/"


def template(cpu=1, annotations=None, labels=None, **spec):
    spec = pod(containers=[container(cpu=cpu)], **spec)["spec"]
    return {"metadata": {"annotations": annotations, "labels": labels}, "spec": spec}


def leader_worker_set(name="llm", replicas=1, size=3, cpu=2, **metadata):
    templates = {"size": size, "leaderTemplate": template(1), "workerTemplate": template(cpu)}
    spec = {"replicas": replicas, "leaderWorkerTemplate": templates}
    return thing("LeaderWorkerSet", name, spec, api="leaderworkerset.x-k8s.io/v1", **metadata)


def replicated(name, replicas=1, parallelism=1, of=None, **fields):
    job = {"spec": {"parallelism": parallelism, "template": of or template()}}
    return {"name": name, "replicas": replicas, "template": job, **fields}


def job_set(*jobs, name="train", status=None, metadata=None, **spec):
    spec = {"replicatedJobs": jobs or [replicated("w", 2, 2)], **spec}
    return thing("JobSet", name, spec, status, "jobset.x-k8s.io/v1alpha2", **metadata or {})


def kubeflow(kind="PyTorchJob", key="pytorch", name="tune", workers=3, **spec):
    spec[f"{key}ReplicaSpecs"] = {
        "Master": {"template": template(1)},
        "Worker": {"replicas": workers, "template": template(2)},
    }
    return thing(kind, name, spec, api="kubeflow.org/v1")


def volcano(name="mpi", **spec):
    tasks = [
        {"name": "worker", "replicas": 3, "template": template(2)},
        {"name": "ps", "replicas": 1, "template": template(1)},
    ]
    return thing("Job", name, {"tasks": tasks, **spec}, api="batch.volcano.sh/v1alpha1")


def autoscaler(target="web", kind="Deployment", least=2, most=5):
    reference = {"kind": kind, "name": target}
    spec = {"scaleTargetRef": reference, "minReplicas": least, "maxReplicas": most}
    return thing("HorizontalPodAutoscaler", target, spec, api="autoscaling/v2")


def cpus(demands):
    """The CPU of each copy."""
    return sorted(d["resources"]["CPU"] for d in demands for _ in range(d.get("count", 1)))


def work(*objects, options=""):
    """Each gang's Pods, and the other Pods, as their CPUs."""
    problem = answer(f"convert {options}", POOLS, *objects)
    gangs = sorted(cpus(gang["bundles"]) for gang in problem.get("gangs", []))
    return gangs, cpus(problem.get("demands", []))


def said(code, *objects, options=""):
    """The messages of a plan's warnings of that code, as one text."""
    found = answer(f"plan -o json {options}", POOLS, *objects)["warnings"]
    return " ".join(warning["message"] for warning in found if warning["code"] == code)
