# The report in a browser, the SimPy example, the closed loop, and Alibaba's trace.
source "$(dirname "$0")/../lib.sh"
need_apt chromium fonts-dejavu-core python3-simpy3

python3 tests/sim/test_report.py "$SCALEPLAN"

ninja -C "$BUILD" python-package >/dev/null
PYTHONPATH=$BUILD/bindings/python /usr/bin/python3 docs/examples/simpy_pipeline.py |
    diff - tests/sim/simpy_pipeline.txt

have_shared problems && have_shared data || exit 0
python3 bench/closed_loop.py --cli "$SCALEPLAN" --at-most 1.12 \
    "$SHARED"/problems/burst-t{10,60}-{200,1k}.json

# One pod of the 8,152 is larger than any type that has its accelerator.
"$SCALEPLAN" simulate "$SHARED/problems/burst-t60-1k.json" "$SHARED/data/alibaba-2023-pods.csv" \
    --set policy.idle_timeout_s=60 -o json \
    --rename-accelerators P100=L4,G2=A10G,A10=A10G,V100M16=L40S,V100M32=L40S,G3=A100 |
    python3 -c 'import json, sys
run = json.load(sys.stdin)
assert (run["finished"], [one["reason"] for one in run["unmet"]]) == (8151, ["too_large"]), run'
