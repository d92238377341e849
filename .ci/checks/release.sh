# What scripts/release builds plans the README's example in a bare Debian root, with no network and
# none of the libraries that it uses. No container engine is needed: the Dockerfiles' COPY, RUN,
# USER and ENTRYPOINT are carried out in that root, which stands in for their base images.
source "$(dirname "$0")/../lib.sh"
need_apt debootstrap util-linux
source .ci/new-go.sh
need_new_go

scratch=$(mktemp -d)
trap 'as_root rm -rf "$scratch"' EXIT
dist=$scratch/dist root=$scratch/root bare=$CACHE/bare-debian-12.tar

if [ ! -f "$bare" ]; then
    echo "Installing a bare Debian" >&2
    quietly as_root debootstrap --variant=minbase --include=python3-venv bookworm "$root"
    mkdir -p "$CACHE"
    as_root tar -C "$root" --exclude='*.deb' -c . >"$bare.$$" && mv "$bare.$$" "$bare"
else
    mkdir "$root" && as_root tar -C "$root" -xf "$bare"
fi
if as_root find "$root" -name 'libcjson*' -o -name 'libyaml*' -o -name 'libcsv*' | grep .; then
    echo "The root is not bare." >&2
    exit 1
fi

scripts/release "$dist" >/dev/null
(cd "$dist" && sha256sum --quiet -c SHA256SUMS)
cp docs/examples/ray-prices.yaml "$dist"
as_root cp docs/examples/gpu-burst.yaml "$root"
"$SCALEPLAN" plan docs/examples/gpu-burst.yaml -o json >"$scratch/expected"

user=0:0 bin=/usr/sbin:/usr/bin
inside() {
    as_root unshare --net --pid --fork --root="$root" --mount-proc -S "${user%:*}" -G "${user#*:}" \
        /usr/bin/env -i PATH="$bin" "$@"
}

# installed NAME FOLDER LICENSES: the commands are in that folder of the root, and work.
installed() {
    [ "$(inside sh -c 'command -v scaleplan')" = "$2/scaleplan" ]
    inside scaleplan plan gpu-burst.yaml -o json | diff "$scratch/expected" -
    [[ $(inside kubectl-scaleplan --help) == "Usage: kubectl scaleplan"* ]]
    inside sh -c "cd $3 && grep -q 'Lesser General' LGPL-2.1 && ls libcjson* libyaml* libcsv*" >/dev/null
    echo "ok: $1"
}

# build_image DOCKERFILE: sets `entrypoint`, and `user` if it has one.
build_image() {
    local step rest
    while read -r step rest; do
        case $step in
        '#' | ARG | FROM) ;;
        COPY) as_root install -m 644 -Dt "$root${rest##* }" "$dist"/${rest% *} ;;
        RUN) quietly inside sh -c "$rest" </dev/null ;;
        USER) user=$rest ;;
        ENTRYPOINT) entrypoint=${rest//[\[\]\"]/} ;;
        *) echo "This check cannot carry out $step." >&2 && exit 1 ;;
        esac
    done <"$1"
}

controller_starts() {
    quietly inside "$1" -h
    echo "ok: its controller"
}

as_root mkdir "$root/opt/any"
as_root tar -C "$root/opt/any" --strip-components=1 -xf "$dist"/scaleplan-*.tar.gz
bin=/opt/any/bin:/usr/bin
installed "the tarball" /opt/any/bin /opt/any/share/doc/scaleplan/bundled
controller_starts scaleplan-controller

# Like Ray's image, this has a Python of its own first on PATH. It has no Ray.
inside python3 -m venv /opt/python
bin=/opt/python/bin:/usr/bin
build_image scripts/images/ray.Dockerfile
installed "the wheel, by the steps of Ray's image" /opt/python/bin \
    '/opt/python/lib/*/site-packages/scaleplan-*/licenses/bundled'
inside python -c 'import scaleplan
print(scaleplan.plan("gpu-burst.yaml").to_json(), end="")' | diff "$scratch/expected" -
inside test -s /etc/scaleplan/ray-prices.yaml

bin=/usr/sbin:/usr/bin
build_image scripts/images/controller.Dockerfile
installed "the .deb, by the steps of the controller's image" /usr/bin /usr/share/doc/scaleplan/bundled
controller_starts "$entrypoint"
