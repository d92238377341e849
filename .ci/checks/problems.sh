# The benchmark problems get valid, complete plans that settle and meet the cost targets.
source "$(dirname "$0")/../lib.sh"

have_shared problems || exit 0
python3 .ci/checks/problems.py "$SCALEPLAN" "$SHARED"
