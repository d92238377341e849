# The benchmark problems get valid, complete plans that settle and meet the cost targets.
source "$(dirname "$0")/../lib.sh"

python3 .ci/checks/problems.py "$SCALEPLAN" "$SHARED"
