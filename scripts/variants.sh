# Builds of the tree with other compilers and flags, each in a folder under $BUILD. Needs lib.sh.

# build_variant NAME OPTION... -- [TARGET...]: sets VARIANT to the folder.
build_variant() {
    local options=()
    VARIANT=$BUILD/variants/$1
    for ((;;)); do
        shift
        [ "$1" != -- ] || break
        options+=("$1")
    done
    shift
    [ -f "$VARIANT/build.ninja" ] || quietly meson setup "$VARIANT" "$ROOT" "${options[@]}"
    quietly meson compile -C "$VARIANT" -j "${JOBS:-0}" "$@"
}

# build_sanitized [TARGET...]: clang, with assertions, ASan, UBSan and libFuzzer.
build_sanitized() {
    need_apt "${BUILD_PACKAGES[@]}" "${TEST_PACKAGES[@]}" clang libclang-rt-dev llvm
    local flags="-fsanitize=fuzzer-no-link,float-cast-overflow -fno-sanitize-recover=all"
    CC=clang build_variant sanitized -Dtests=enabled -Dadapters=enabled -Dlibfuzzer=true \
        -Doptimization=1 -Ddebug=true -Db_ndebug=false -Db_lundef=false \
        -Db_sanitize=address,undefined -Dc_link_args=-fsanitize=fuzzer-no-link \
        -Dc_args="$flags -DSCALEPLAN_NO_CLONES -DSCALEPLAN_SEPARATE_BLOCKS" -- "$@"
}
