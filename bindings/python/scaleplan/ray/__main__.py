"""python -m scaleplan.ray: Ray's autoscaler with scaleplan as its scheduler."""

from __future__ import annotations

import argparse
import runpy
import sys
from typing import Any

from .. import Error, __version__
from . import install, read_prices
from ._events import price_warnings
from ._lifetime import end_with_cluster
from ._round import Context, Round
from ._settings import Settings
from ._snapshot import fetch_slices, fetch_status, request_from, require_token
from ._versions import version_warning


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

    monitor = command("monitor", scheduler, "run Ray's monitor; other options are passed on to it")
    monitor.add_argument("--gcs-address", help="the head's HOST:PORT")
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


def _monitor(address: str | None, arguments: list[str]) -> None:
    require_token()
    sys.argv[1:] = arguments
    if address:
        sys.argv.append(f"--gcs-address={address}")
        end_with_cluster(address)
    runpy.run_module("ray.autoscaler.v2.monitor", run_name="__main__", alter_sys=True)


def _kuberay(name: str, namespace: str) -> None:
    from ray.autoscaler._private.kuberay import run_autoscaler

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
    context = Context(prices, Settings(options.set))
    status = fetch_status(options.address)
    if options.cluster_name:
        context.slices = fetch_slices(options.cluster_name, options.cluster_namespace)
    round = Round(request_from(status, _config(options)), context)
    for warning in price_warnings(round):
        _note(warning)
    _, problem, _ = round.solve(time_limit_s=10)  # which settles the selectors' fallbacks
    sys.stdout.write(problem.to_json())


def _note(message: str) -> None:
    print(f"scaleplan.ray: {message}", file=sys.stderr)


def _run(options: argparse.Namespace, for_ray: list[str]) -> None:
    prices = read_prices(options.prices) if options.prices else None
    if options.command == "snapshot":
        _snapshot(options, prices)
        return
    install(prices=prices, shadow=options.shadow, replay_dir=options.replay_dir, set=options.set)
    if options.command == "monitor":
        _monitor(options.gcs_address, for_ray)
    else:
        _kuberay(options.cluster_name, options.cluster_namespace)


def main() -> int:
    parser = _parser()
    options, for_ray = parser.parse_known_args()
    if for_ray and options.command != "monitor":
        parser.error(f"unrecognized arguments: {' '.join(for_ray)}")
    if warning := version_warning():
        _note(warning)
    try:
        _run(options, for_ray)
    except (Error, OSError) as error:
        _note(str(error))
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
