# The README's C example builds outside the checkout: against an installed scaleplan with
# pkg-config alone, against the static core, and with scaleplan as a Meson subproject.
source "$(dirname "$0")/../lib.sh"

export CFLAGS=-O0 # which builds quicker, and plans the same
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir -p "$scratch/user/subprojects/scaleplan"
cp docs/examples/{first-plan.c,plan-files.c,gpu-burst.yaml} docs/examples/subproject/meson.build \
    "$scratch/user"
sources . | tar -c --ignore-failed-read -T - | tar -x -C "$scratch/user/subprojects/scaleplan"
cd "$scratch/user"

launches() {
    [ "$("$@")" = "launch 2 of a10g" ] || { echo "$* gave the wrong plan." >&2; exit 1; }
}

quietly meson setup build --force-fallback-for=scaleplan
quietly ninja -C build
launches build/first-plan
# A program that embeds the core must not come to need the adapters' libraries.
! ldd build/first-plan | grep -E 'scaleplan|cjson|yaml|csv' || exit 1
echo "ok: as a subproject"

quietly meson setup "$scratch/build" subprojects/scaleplan -Dtests=disabled \
    --prefix "$scratch/prefix" --libdir lib
quietly meson install -C "$scratch/build"
rm -rf "$scratch/build" build subprojects
export PKG_CONFIG_PATH=$scratch/prefix/lib/pkgconfig

cc -static first-plan.c -o static $(pkg-config --static --cflags --libs scaleplan)
launches ./static
echo "ok: statically"

export LD_LIBRARY_PATH=$scratch/prefix/lib
cc first-plan.c -o first-plan $(pkg-config --cflags --libs scaleplan)
launches ./first-plan
cc plan-files.c -o plan-files $(pkg-config --cflags --libs scaleplan-adapters)
./plan-files gpu-burst.yaml >planned
"$scratch/prefix/bin/scaleplan" plan gpu-burst.yaml >expected
grep -q ^Launch planned
head -n "$(wc -l <planned)" expected | diff planned -
[[ $("$scratch/prefix/bin/kubectl-scaleplan" --help) == "Usage: kubectl scaleplan"* ]]
test -s "$scratch/prefix/share/man/man1/scaleplan.1"
echo "ok: with pkg-config"
