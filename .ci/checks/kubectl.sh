# The reading of YAML against kubectl's own.
source "$(dirname "$0")/../lib.sh"
source tests/kubernetes/lib.sh

python3 tests/kubernetes/check_yaml.py "$SCALEPLAN"
