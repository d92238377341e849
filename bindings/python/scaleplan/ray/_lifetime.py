"""Ends the monitor with its cluster. `ray stop` finds Ray's by its file name, and so misses ours,
which would go on calling the cloud for a cluster that is gone."""

from __future__ import annotations

import logging
import os
import threading
import time

from ray._private.ray_constants import KV_NAMESPACE_SESSION
from ray._raylet import GcsClient

from .. import Error
from ._snapshot import TIMEOUT_S, require_head

INTERVAL_S = 2
# A head that is only busy still accepts connections, so few are needed.
FAILED_CONNECTIONS = 3


def end_with_cluster(address: str) -> None:
    def watch() -> None:
        cause = wait_for_end(address)
        logging.getLogger("scaleplan.ray").warning("scaleplan: %s, so the monitor ends.", cause)
        logging.shutdown()
        os._exit(0)  # the main thread may be inside a call to the head, which no signal ends

    threading.Thread(target=watch, name="scaleplan-lifetime", daemon=True).start()


def wait_for_end(address: str) -> str:
    """Returns once the cluster that was first seen at `address` is no more, and says how."""
    first, client, failures = None, None, 0
    while True:
        try:
            require_head(address)
            failures = 0
            client = client or GcsClient(address)
            session = client.internal_kv_get(b"session_name", KV_NAMESPACE_SESSION, TIMEOUT_S)
            first = first or session
            if session not in (first, None):
                return f"another cluster has started at {address}"
        except Error:
            failures += 1
            if first and failures >= FAILED_CONNECTIONS:
                return f"the head at {address} has stopped"
        except Exception:
            client = None  # a new cluster refuses the old one's clients
        time.sleep(INTERVAL_S)
