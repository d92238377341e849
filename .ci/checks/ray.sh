# scaleplan.ray against Ray's own scheduler and reconciler, on a live cluster, and as KubeRay's
# sidecar. Each live module has a cluster, and so a namespace, of its own.
source "$(dirname "$0")/../lib.sh"
source tests/kubernetes/lib.sh
need_apt hostname mount
need_conda ray python=3.11 ray-default=2.54.0 pytest

export PYTHONPATH=$BUILD/bindings/python
pytest=(python -m pytest -q -p no:cacheprovider)
tests/ray/isolated "${pytest[@]}" tests/ray --ignore-glob='*test_live_*'
tests/ray/isolated "${pytest[@]}" tests/ray/test_live_monitor.py
tests/ray/isolated "$WITH_SERVERS" "${pytest[@]}" tests/ray/test_live_kuberay.py
