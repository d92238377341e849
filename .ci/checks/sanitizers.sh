# The C tests and the fuzzers' corpus under ASan and UBSan, then a little fuzzing.
source "$(dirname "$0")/../lib.sh"
source scripts/variants.sh

build_sanitized
SCALEPLAN_SEEDS=10 quietly meson test -C "$VARIANT" --print-errorlogs -t 5 --suite sanitized
fuzz/run 8
