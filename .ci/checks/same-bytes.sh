# The same plans, bit for bit, from gcc and clang, with and without AVX2, and on aarch64.
source "$(dirname "$0")/../lib.sh"
source scripts/variants.sh
need_apt clang gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user

program=tests/portable/fingerprints
quietly meson compile -C "$BUILD" "./$program"
"$BUILD/$program" >"$BUILD/fingerprints.txt"

compare() {
    local name=$1
    shift
    "$@" | diff "$BUILD/fingerprints.txt" - | head -n 10
    echo "$name: the same $(wc -l <"$BUILD/fingerprints.txt") plans"
}

core_only=(-Dadapters=disabled -Dtests=disabled -Dwerror=true)
CC=clang build_variant clang "${core_only[@]}" -- "./$program"
compare clang "$VARIANT/$program"
CC=gcc build_variant no-clones "${core_only[@]}" -Dc_args=-DSCALEPLAN_NO_CLONES -- "./$program"
compare "gcc without AVX2" "$VARIANT/$program"
build_variant aarch64 "${core_only[@]}" --cross-file tests/portable/aarch64.ini -- "./$program"
compare aarch64 qemu-aarch64 -L /usr/aarch64-linux-gnu "$VARIANT/$program"
