"""scaleplan as the scheduler of Ray's v2 autoscaler. docs/ray.md shows how to switch it on."""

try:
    import ray.autoscaler.v2.scheduler  # noqa: F401
except ModuleNotFoundError as error:
    raise ImportError(
        f"scaleplan.ray needs Ray's autoscaler ({error}). Install it: pip install 'ray[default]'"
    ) from None

from ._versions import this_ray

try:
    from ._install import install
    from ._prices import read_prices
    from ._scheduler import Scheduler
except ImportError as error:
    raise ImportError(f"scaleplan.ray cannot load ({error}): {this_ray()}.") from error

__all__ = ["Scheduler", "install", "read_prices"]
