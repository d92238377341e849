"""python -m scaleplan.ray: Ray's autoscaler with scaleplan as its scheduler."""

from __future__ import annotations

import argparse
import logging
import runpy
import sys
from typing import Any

from .. import Error, __version__
from . import install, read_prices
from ._round import Round
from ._slices import Slices, observing_provider
from ._snapshot import fetch_status, request_from


def _parser() -> argparse.ArgumentParser:
    # Abbreviations would swallow options that are meant for Ray's monitor.
    problem = argparse.ArgumentParser(add_help=False)
    problem.add_argument(
        "--prices", metavar="FILE", help="YAML or JSON: each node type's name, and its hourly price"
    )
    problem.add_argument(
        "--set",
        metavar="PATH=VALUE",
        action="append",
        default=[],
        help="change a field of the problem, as in policy.max_price=200; repeatable",
    )
    scheduler = argparse.ArgumentParser(add_help=False, parents=[problem])
    scheduler.add_argument(
        "--shadow", action="store_true", help="let Ray decide, and log what scaleplan would do"
    )
    scheduler.add_argument(
        "--replay-dir", metavar="DIR", help="keep the latest problem.json and plan.json there"
    )

    parser = argparse.ArgumentParser("python -m scaleplan.ray", description=__doc__.split(": ")[1])
    parser.add_argument("--version", action="version", version=f"scaleplan {__version__}")
    commands = parser.add_subparsers(dest="command", required=True)

    def command(name: str, parent: argparse.ArgumentParser, text: str) -> argparse.ArgumentParser:
        return commands.add_parser(
            name, parents=[parent], help=text, description=text, allow_abbrev=False
        )

    command("monitor", scheduler, "run Ray's monitor; other options are passed on to it")
    kuberay = command("kuberay", scheduler, "run KubeRay's autoscaler sidecar")
    kuberay.add_argument("--cluster-name", required=True, help="the RayCluster's name")
    kuberay.add_argument("--cluster-namespace", required=True, help="its namespace")
    snapshot = command("snapshot", problem, "print a live cluster's state as a problem")
    snapshot.add_argument("--address", default="127.0.0.1:6379", help="the head's HOST:PORT")
    types = snapshot.add_mutually_exclusive_group()
    types.add_argument(
        "--autoscaling-config", metavar="FILE", help="take node types from this file"
    )
    types.add_argument(
        "--cluster-name", help="take node types from this RayCluster, inside its pod"
    )
    snapshot.add_argument("--cluster-namespace", default="default", help="its namespace")
    return parser


def _monitor(arguments: list[str]) -> None:
    sys.argv[1:] = arguments
    runpy.run_module("ray.autoscaler.v2.monitor", run_name="__main__", alter_sys=True)


def _kuberay(name: str, namespace: str) -> None:
    from ray.autoscaler._private.kuberay import run_autoscaler

    v1_monitor = run_autoscaler.Monitor

    def warned(*arguments: Any, **keywords: Any) -> Any:
        logging.getLogger("scaleplan.ray").error(
            "scaleplan is not in use, since this cluster runs Ray's v1 autoscaler. "
            "Set autoscalerOptions.version to v2."
        )
        return v1_monitor(*arguments, **keywords)

    run_autoscaler.Monitor = warned
    run_autoscaler.run_kuberay_autoscaler(name, namespace)


def _config(options: argparse.Namespace) -> Any:
    from ray.autoscaler._private.kuberay.autoscaling_config import AutoscalingConfigProducer
    from ray.autoscaler.v2.instance_manager.config import FileConfigReader, KubeRayConfigReader

    if options.autoscaling_config:
        return FileConfigReader(options.autoscaling_config).get_cached_autoscaling_config()
    if options.cluster_name:
        producer = AutoscalingConfigProducer(options.cluster_name, options.cluster_namespace)
        return KubeRayConfigReader(producer).get_cached_autoscaling_config()
    _note(
        "only the types of running nodes are listed, with no limits. For all of them, give "
        "--autoscaling-config or --cluster-name."
    )
    return None


def _snapshot(options: argparse.Namespace, prices: dict[str, float] | None) -> None:
    status = fetch_status(options.address)
    slices = Slices()
    if options.cluster_name:
        provider = observing_provider(slices)
        provider(
            options.cluster_name, {"namespace": options.cluster_namespace}
        ).get_non_terminated()
    round = Round(request_from(status, _config(options)), prices, options.set, slices)
    if round.cluster.unpriced:
        _note(f"no price for {', '.join(round.cluster.unpriced)}, so all prices are left out.")
    problem, _ = round.solve(time_limit_s=10)  # which settles the selectors' fallbacks
    sys.stdout.write(problem.to_json())


def _note(message: str) -> None:
    print(f"scaleplan.ray: {message}", file=sys.stderr)


def main() -> int:
    parser = _parser()
    options, for_ray = parser.parse_known_args()
    if for_ray and options.command != "monitor":
        parser.error(f"unrecognized arguments: {' '.join(for_ray)}")
    try:
        prices = read_prices(options.prices) if options.prices else None
        if options.command == "snapshot":
            _snapshot(options, prices)
            return 0
    except (Error, OSError) as error:
        _note(str(error))
        return 2
    install(prices=prices, shadow=options.shadow, replay_dir=options.replay_dir, set=options.set)
    if options.command == "monitor":
        _monitor(for_ray)
    else:
        _kuberay(options.cluster_name, options.cluster_namespace)
    return 0


if __name__ == "__main__":
    sys.exit(main())
