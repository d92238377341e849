"""`ray start`, for a node on loopback. The setting by which `isolated` keeps Ray from looking
outside for its address also makes the command refuse workers, so this process has the first
effect without the second."""

import os
import sys

from ray._private import ray_constants, services
from ray._private.node import Node
from ray.scripts.scripts import main

services.node_ip_address_from_perspective = lambda *_: "127.0.0.1"
ray_constants.ENABLE_RAY_CLUSTER = True
# Nodes that start at once on one machine would otherwise pick the same sockets and ports.
socket_file = Node._prepare_socket_file
Node._prepare_socket_file = lambda node, path, default_prefix: socket_file(
    node, path, f"{default_prefix}{os.getpid()}"
)
sys.argv.insert(1, "start")
sys.argv += ["--dashboard-agent-listen-port=0", "--min-worker-port=0", "--max-worker-port=0"]
main()
