"""Scaling plans for GPU clusters: node types, nodes and demands in, the cheapest plan out.

    plan = scaleplan.plan({"node_types": [...], "demands": [...]})

`scaleplan.ray` plans for Ray's autoscaler, and `scaleplan.sim` simulates a cluster over time.
"""

from . import _library, sim
from ._errors import Error, FileError, InternalError, InvalidError, LimitError, OutOfMemoryError
from ._load import LoadedProblem, load
from ._plan import (
    Choice,
    Cost,
    Drain,
    Finding,
    Kept,
    Launch,
    Move,
    NotDrained,
    Patch,
    Placement,
    Plan,
    Termination,
    Unmet,
)
from ._problem import (
    Adaptive,
    Affinity,
    Consolidate,
    Demand,
    Gang,
    Node,
    NodeFilter,
    NodeType,
    Policy,
    Problem,
    Quota,
    Spread,
    Taint,
    Toleration,
    Workload,
)
from ._solve import lint, patch, plan, status, verify
from ._tracker import Tracker

__version__: str = _library.decode(_library.c.version())

__all__ = [
    "Adaptive",
    "Affinity",
    "Choice",
    "Consolidate",
    "Cost",
    "Demand",
    "Drain",
    "Error",
    "FileError",
    "Finding",
    "Gang",
    "InternalError",
    "InvalidError",
    "Kept",
    "Launch",
    "LimitError",
    "LoadedProblem",
    "Move",
    "Node",
    "NodeFilter",
    "NodeType",
    "OutOfMemoryError",
    "NotDrained",
    "Patch",
    "Placement",
    "Plan",
    "Policy",
    "Problem",
    "Quota",
    "Spread",
    "Taint",
    "Termination",
    "Toleration",
    "Tracker",
    "Unmet",
    "Workload",
    "lint",
    "load",
    "patch",
    "plan",
    "sim",
    "status",
    "verify",
]
