"""Puts the scheduler into Ray's autoscaler, which has no hook for one."""

from __future__ import annotations

import logging
from functools import wraps
from typing import Any

from .. import InvalidError
from ._failures import keep_causes
from ._scheduler import Scheduler
from ._slices import Slices, observing_provider
from ._versions import this_ray

logger = logging.getLogger("scaleplan.ray")


def install(**options: Any) -> None:
    """Has each autoscaler that this process builds from now on use `Scheduler(**options)`. One
    whose node types do not suit the settings raises InvalidError as it is built."""
    from ray.autoscaler._private.kuberay import run_autoscaler
    from ray.autoscaler.v2 import autoscaler

    # A release that renames these must fail here, not run without us.
    names = ("Autoscaler", "ResourceDemandScheduler", "KubeRayProvider")
    if not all(hasattr(autoscaler, name) for name in names):
        raise RuntimeError(f"Ray builds its scheduler in an unknown way: {this_ray()}.")
    Scheduler(**options)  # refuses a wrong option now, while the caller is there to see it
    keep_causes()
    slices = Slices()

    def build(event_logger: Any = None) -> Scheduler:
        logger.info("scaleplan is the autoscaler's scheduler, with %s", options)
        scheduler = Scheduler(event_logger, **options)
        scheduler._context.slices = slices
        return scheduler

    autoscaler.KubeRayProvider = observing_provider(slices)
    autoscaler.ResourceDemandScheduler = build
    run_autoscaler.Monitor = _v1_monitor(bool(options.get("set")) and not options.get("shadow"))
    if not hasattr(autoscaler.Autoscaler.__init__, "starts_scaleplan"):
        autoscaler.Autoscaler.__init__ = _starting_ours(autoscaler.Autoscaler.__init__)


def _v1_monitor(refuse: bool) -> Any:
    """KubeRay's sidecar may choose Ray's v1 autoscaler, which would keep none of the limits."""
    from ray.autoscaler._private import monitor

    def build(*arguments: Any, **keywords: Any) -> Any:
        message = (
            "scaleplan is not in use, since this cluster runs Ray's v1 autoscaler. "
            "Set autoscalerOptions.version to v2."
        )
        if refuse:
            raise InvalidError(message)
        logger.error(message)
        return monitor.Monitor(*arguments, **keywords)

    return build


def _starting_ours(initialize: Any) -> Any:
    """Ray tells a scheduler of neither its config nor its metrics, so they are fetched for it."""

    @wraps(initialize)
    def initialize_and_start(self: Any, *arguments: Any, **keywords: Any) -> None:
        initialize(self, *arguments, **keywords)
        if isinstance(self._scheduler, Scheduler):
            metrics = getattr(self._metrics_reporter, "_prom_metrics", None)
            registry = getattr(metrics, "registry", None)
            # Without prometheus_client, every attribute of Ray's metrics is a dummy.
            exported = hasattr(registry, "register")
            self._scheduler._start(
                self._config_reader.get_cached_autoscaling_config(),
                registry if exported else None,
                getattr(metrics, "session_name", None),
            )

    vars(initialize_and_start)["starts_scaleplan"] = True
    return initialize_and_start
