# A change in the cost of any plan of the generated problems must show in bench/costs.tsv, and
# repeated consolidation must end near the plan from empty.
source "$(dirname "$0")/../lib.sh"

python3 bench/run.py --check-costs
python3 bench/rounds.py --cli "$SCALEPLAN" --at-most 1.05
