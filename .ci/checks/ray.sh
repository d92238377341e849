# scaleplan.ray against Ray's own scheduler and reconciler, on a live cluster, and as the sidecar
# under KubeRay's operator, on each Ray that scaleplan.ray names as tested. Each live module has a
# cluster, and so a namespace, of its own.
source "$(dirname "$0")/../lib.sh"
source tests/servers/kubernetes/lib.sh
need_apt hostname mount
need_kuberay
need_conda ray python=3.11 ray-default=2.54.0 pytest

newest=2.61.0
newest_env=$CACHE/ray-pypi-$newest
(
    flock 9
    [ ! -f "$newest_env/.complete" ] || exit 0
    echo "Installing ray==$newest" >&2
    python -m venv --clear "$newest_env"
    quietly "$newest_env/bin/pip" install "ray[default]==$newest" pytest
    touch "$newest_env/.complete"
) 9>"$newest_env.lock"

export PYTHONPATH=$BUILD/bindings/python:$ROOT/tests/servers/kubernetes

test_with() {
    local PATH=$1/bin:$PATH pytest=(python -m pytest -q -p no:cacheprovider) failed=0
    ray --version
    tests/servers/ray/isolated "${pytest[@]}" tests/servers/ray --ignore-glob='*test_live_*' || failed=1
    # Ray gives a node 30 s to start, whatever the load, so these take turns.
    flock "$log" tests/servers/ray/isolated "${pytest[@]}" tests/servers/ray/test_live_monitor.py ||
        failed=1
    tests/servers/ray/isolated "$WITH_SERVERS" "${pytest[@]}" tests/servers/ray/test_live_kuberay.py || failed=1
    return $failed
}

# A live test mostly waits, so the two releases run side by side.
log=$(mktemp)
trap 'rm -f "$log"' EXIT
test_with "$newest_env" &>"$log" &
status=0
test_with "$CONDA_ENV" || status=1
wait $! || status=1
cat "$log"
exit $status
