#!/usr/bin/env bash
# exports.sh LIBRARY HEADER...: the library exports what the headers declare, and nothing else.
set -euo pipefail
library=$1
shift
declared=$(cat "$@" | sed -z 's:/\*\([^*]\|\*\+[^*/]\)*\*\+/::g' |
    grep -oE '\bscaleplan_[a-z_0-9]+\(' | tr -d '(' | sort -u)
exported=$(nm -D --defined-only "$library" | awk '$2 != "A" { sub(/@.*/, "", $3); print $3 }' | sort -u)
diff -u --label declared --label exported <(echo "$declared") <(echo "$exported")
