# KubeRay's samples give Ray's node types, the readers agree with Ray's own code, and patches work
# on a real API server under KubeRay's operator.
source "$(dirname "$0")/../lib.sh"

if have_shared kuberay; then
    python3 tests/servers/kubernetes/node_types.py "$SCALEPLAN" "$SHARED/kuberay"
fi

need_conda ray python=3.11 ray-default=2.54.0 pytest
python3 tests/servers/kubernetes/against_ray.py "$SCALEPLAN"

source tests/servers/kubernetes/lib.sh
need_kuberay
"$WITH_SERVERS" python3 tests/servers/kubernetes/check_patch.py "$SCALEPLAN"
