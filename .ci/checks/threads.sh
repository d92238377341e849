# Threads that share problems and run loaders side by side, under ThreadSanitizer.
source "$(dirname "$0")/../lib.sh"
source scripts/variants.sh
need_apt clang libclang-rt-dev

CC=clang build_variant threads -Dadapters=enabled -Dtests=disabled -Doptimization=1 -Ddebug=true \
    -Db_sanitize=thread -Db_lundef=false -Dc_args=-DSCALEPLAN_NO_CLONES -- ./tests/portable/threads
"$VARIANT/tests/portable/threads" tests/cases/manifests/* fuzz/corpus/problem/*
echo "No race."
