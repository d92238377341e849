#!/usr/bin/env bash
# pure.sh SHARED_LIBRARY STATIC_LIBRARY: the core needs only libc and libm; it does no I/O, reads no
# clock or environment, never ends the process, and has no variables of its own.
set -euo pipefail

refuse() {
    if grep .; then
        echo "The core must not $1."
        exit 1
    fi
}

readelf -d "$1" | awk '/NEEDED/ && !/\[(lib[cm]\.|ld-)/' | refuse "link these"
nm -D --undefined-only "$1" |
    awk '$2 ~ /^_*(f?open(64)?|f?read|f?write|v?f?printf|f?puts|f?putc(har)?|perror|socket|time|clock|clock_gettime|gettimeofday|getenv|s?rand(om)?|setlocale|exit|Exit|abort|raise|qsort)(_chk)?(@|$)/' |
    refuse "call these"
objdump -t "$2" | awk '/ O \.t?(data|bss)/ && !/\.rel\.ro/' | refuse "have these variables"
