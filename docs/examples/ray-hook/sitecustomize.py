"""For KubeRay before 1.7, whose sidecar always runs `ray kuberay-autoscaler`."""

import sys

if "kuberay-autoscaler" in sys.argv:
    try:
        import scaleplan.ray

        scaleplan.ray.install(prices=scaleplan.ray.read_prices("/etc/scaleplan/ray-prices.yaml"))
    except Exception as error:  # which Python would only print, and go on without scaleplan
        sys.exit(f"scaleplan: {error}")
