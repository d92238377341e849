"""KubeRay's real operator, beside the servers of `with-servers`. `need_kuberay` builds it."""

import pathlib
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager

from api import ApiError, wait_for

KINDS = ("rayclusters", "rayjobs", "rayservices")


def install_crds():
    crds = pathlib.Path(shutil.which("ray-operator")).with_name("crds")
    files = [f"--filename={crds}/ray.io_{kind}.yaml" for kind in KINDS]
    subprocess.run(["kubectl", "apply", "--server-side", *files], check=True)

    def are_served():
        """Asking also refreshes kubectl's cache of the kinds."""
        listed = subprocess.run(["kubectl", "api-resources"], capture_output=True, text=True)
        return all(kind in listed.stdout for kind in KINDS)

    wait_for("the CRDs", are_served, timeout_s=300)


@contextmanager
def operator():
    """By default it listens on every interface, for metrics and for probes: 0 turns each off."""
    command = "ray-operator --metrics-addr=0 --health-probe-bind-address=0"
    with tempfile.TemporaryFile("w+") as log:
        process = subprocess.Popen(
            [*command.split(), "--enable-leader-election=false"], stdout=log, stderr=log
        )
        try:
            yield
            assert process.poll() is None, "the operator has ended"
        except BaseException:
            log.seek(0)
            print("The operator's log ends:", log.read()[-4000:], sep="\n", file=sys.stderr)
            raise
        finally:
            process.kill()
            process.wait()


def set_phase(api, pod, phase):
    """As a kubelet would. The operator may just have deleted the Pod."""
    path = "/api/v1/namespaces/{namespace}/pods/{name}/status".format(**pod["metadata"])
    ready = {"type": "Ready", "status": str(phase == "Running")}
    state = {"running": {}} if phase == "Running" else {"terminated": {"exitCode": 1}}
    containers = [
        {
            "name": each["name"],
            "ready": phase == "Running",
            "state": state,
            "resources": each["resources"],
        }
        for each in pod["spec"]["containers"]
    ]
    status = {"phase": phase, "conditions": [ready], "containerStatuses": containers}
    try:
        api.call("PATCH", path, {"status": status}, "application/merge-patch+json")
    except ApiError as error:
        if error.status != 404:
            raise
