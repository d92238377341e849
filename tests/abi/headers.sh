#!/usr/bin/env bash
# headers.sh C++ INCLUDE_FOLDER: each header stands alone as C99 and as C++, with C linkage.
set -euo pipefail
strict=(-Wall -Wextra -Wpedantic -Werror -fsyntax-only -I "$2")
for header in "$2"/scaleplan/*.h; do
    "$1" -x c -std=c99 "${strict[@]}" - <<<"#include <scaleplan/${header##*/}>"
    for standard in c++11 c++20; do
        "$1" -x c++ -std=$standard "${strict[@]}" - <<<"#include <scaleplan/${header##*/}>"
    done
    if grep -qE '^[a-z].*scaleplan_[a-z_]+\(' "$header" && ! grep -q 'extern "C"' "$header"; then
        echo "$header declares functions without C linkage"
        exit 1
    fi
done
