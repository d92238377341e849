"""What to tell users of a Ray that differs from those tested. Its scheduler is not a public API."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import ray

TESTED = ("2.54.0", "2.61.0")
# The fields of a SchedulingRequest that a round reads.
READ = {
    "cloud_resource_availabilities",
    "cluster_resource_constraints",
    "current_instances",
    "disable_launch_config_check",
    "gang_resource_requests",
    "idle_timeout_s",
    "ippr_specs",
    "ippr_statuses",
    "max_num_nodes",
    "node_type_configs",
    "recoverable_resource_availabilities",
    "resource_requests",
}


def this_ray() -> str:
    return f"this is Ray {ray.__version__}, and scaleplan is tested with {' and '.join(TESTED)}"


def version_warning() -> str | None:
    if ray.__version__ in TESTED:
        return None
    return f"{this_ray()}. Use one of those, or try this one with --shadow first."


def unread_fields(request: Any) -> Iterator[str]:
    """Those that are in use, and would otherwise be dropped in silence."""
    for name, value in vars(request).items():
        if name not in READ and (value or type(value) in (int, float)):
            yield name
