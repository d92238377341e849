#!/usr/bin/env bash
# layers.sh LIB_FOLDER: no folder includes, by any path, a folder that includes it.
set -euo pipefail
cd "$1"

# Prints "includer included" for each private include. The core's paths start from core/.
grep -rHoE --include='*.[ch]' '^#include "[^"]+/' . |
    sed -E 's,^\./(.*)/[^/]*:#include "(.*)/$,\1 \2,; s,^\./[^/]*:#include "(.*)/$,. \1,' |
    sed -E 's,^(core[^ ]*) ,\1 core/,' | sort -u | tsort
