# The reading of YAML against kubectl's own, and the plugin against the real API server and
# scheduler.
source "$(dirname "$0")/../lib.sh"
source tests/servers/kubernetes/lib.sh

python3 tests/servers/kubernetes/check_yaml.py "$SCALEPLAN"
PATH=$(dirname "$SCALEPLAN"):$PATH "$WITH_SERVERS" python3 tests/servers/kubernetes/check_plugin.py
