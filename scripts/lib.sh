# What scripts/try, scripts/test and CI share. Source it from bash.

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
BUILD=${BUILD:-$ROOT/build}
BUILD_PACKAGES=(gcc libc6-dev meson ninja-build pkgconf libcjson-dev libyaml-dev libcsv-dev)
TEST_PACKAGES=(g++ check libcriterion-dev python3 python3-pytest python3-yaml python3-jsonschema locales)

as_root() {
    if [ "$(id -u)" -eq 0 ]; then "$@"; else sudo "$@"; fi
}

# need_apt PACKAGE...: installs those that are missing.
need_apt() {
    if ! command -v apt-get >/dev/null; then
        echo "There is no apt-get here. If the build fails, install your system's: $*" >&2
        return
    fi
    local package missing=()
    for package; do
        [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] ||
            missing+=("$package")
    done
    [ ${#missing[@]} -gt 0 ] || return 0
    echo "Installing ${missing[*]}" >&2
    # Two checks may install at once, and `update` does not wait for its lock.
    as_root flock /var/lib/apt apt-get -qq -o DPkg::Lock::Timeout=300 update >&2
    as_root flock /var/lib/apt env DEBIAN_FRONTEND=noninteractive \
        apt-get -qq -o DPkg::Lock::Timeout=300 install -y --no-install-recommends "${missing[@]}" >/dev/null
}

# quietly COMMAND...: shows its output only if it fails.
quietly() {
    local output
    output=$("$@" 2>&1) || {
        printf '%s\n' "$output" >&2
        return 1
    }
}

# configure OPTION...: sets $BUILD up, or gives it those options if it is there.
configure() {
    if [ -f "$BUILD/build.ninja" ]; then
        quietly meson configure "$BUILD" "$@"
    else
        quietly meson setup "$BUILD" "$ROOT" "$@"
    fi
}
