# Plans for seeded random Pods, held against the real scheduler.
source "$(dirname "$0")/../lib.sh"
source tests/servers/kubernetes/lib.sh

"$WITH_SERVERS" python3 tests/servers/kubernetes/check_scheduler.py "$SCALEPLAN" "$@"
"$WITH_SERVERS" python3 tests/servers/kubernetes/check_claims.py "$SCALEPLAN" "$@"
"$WITH_SERVERS" python3 tests/servers/kubernetes/check_topology.py "$SCALEPLAN" "$@"
