# A change in the cost of any plan of the generated problems must show in bench/costs.tsv.
source "$(dirname "$0")/../lib.sh"

python3 bench/run.py --check-costs
