# The Python package, installed in a clean environment outside the checkout from a wheel, from the
# sdist and from a git URL, plans the README's example as the command line does. The oldest Python
# that we support builds the first two; a newer one takes the wheel, and builds from the URL in
# isolation, as a user's pip does. release.sh checks the wheel that carries its libraries.
source "$(dirname "$0")/../lib.sh"
need_apt "${BUILD_PACKAGES[@]}" git python3-venv
need_conda wheel python=3.9 meson-python python-build pip patchelf ninja

export CFLAGS=-O0 # which builds quicker, and plans the same
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
unset PYTHONPATH
export PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1

# An sdist and a clone hold only what is committed, so commit a copy of the working tree.
mkdir "$scratch/checkout"
sources . | tar -c --ignore-failed-read -T - | tar -x -C "$scratch/checkout"
cd "$scratch/checkout"
git init -q && git add -A && git -c user.name=ci -c user.email=ci@localhost commit -qm copy
quietly python -m build --no-isolation --sdist --wheel --outdir "$scratch/dist"
cd "$scratch"
cp "$ROOT/docs/examples/gpu-burst.yaml" .
"$SCALEPLAN" plan gpu-burst.yaml -o json >expected

# plans PYTHON SOURCE: pip builds with the tools of its own environment, and installs in a new one.
plans() {
    local environment
    environment=$(mktemp -d -p "$scratch")
    "$1" -m venv --without-pip "$environment"
    quietly pip install --no-index --no-build-isolation --no-deps \
        --target "$("$environment/bin/python" -c 'import site; print(*site.getsitepackages()[:1])')" "$2"
    "$environment/bin/python" -I -c 'import scaleplan
print(scaleplan.plan("gpu-burst.yaml").to_json(), end="")' | diff expected -
    echo "ok: $2"
}

wheel=$(echo dist/scaleplan-*-py3-none-linux_*.whl)
python -m zipfile -l "$wheel" >listed
[ "$(grep -c '\.so' listed)" -eq 1 ]
grep -q 'scaleplan/py.typed' listed
for module in $(cd checkout/bindings/python && find scaleplan -name '*.py'); do
    grep -q "$module " listed || { echo "The wheel lacks $module." >&2; exit 1; }
done
plans /usr/bin/python3 "$wheel"
plans python dist/scaleplan-*.tar.gz

/usr/bin/python3 -m venv isolated
quietly env PATH=/usr/bin:/bin isolated/bin/pip install "git+file://$scratch/checkout"
isolated/bin/python -I -c 'import scaleplan
print(scaleplan.plan("gpu-burst.yaml").to_json(), end="")' | diff expected -
isolated/bin/scaleplan plan gpu-burst.yaml -o json | diff expected -
[[ $(isolated/bin/kubectl-scaleplan --help) == "Usage: kubectl scaleplan"* ]]
echo "ok: a git URL, with build isolation"

# An editable install follows the sources.
python -m venv --without-pip --system-site-packages editable
quietly editable/bin/python -m pip install --no-index --no-build-isolation --no-deps -e checkout
echo 'EDITED = True' >>checkout/bindings/python/scaleplan/__init__.py
editable/bin/python -c 'import scaleplan
print(scaleplan.EDITED and scaleplan.plan("gpu-burst.yaml").to_json(), end="")' | diff expected -
editable/bin/scaleplan plan gpu-burst.yaml -o json | diff expected -
echo "ok: editable"
