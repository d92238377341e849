# For .ci/run and each of .ci/checks/*.sh, which can also be run alone once scripts/test has built.
# Sourcing it turns on bash's strict mode and moves to the top of the checkout.
set -euo pipefail
source "$(dirname "${BASH_SOURCE[0]}")/../scripts/lib.sh"
cd "$ROOT"

SHARED=${SHARED:-$(dirname "$ROOT")/shared}
CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/scaleplan-ci
SCALEPLAN=$BUILD/bindings/cli/scaleplan
export ROOT BUILD SHARED
export PYTHONDONTWRITEBYTECODE=1

# need_conda NAME PACKAGE...: puts an environment of conda-forge's packages on PATH, and sets
# CONDA_ENV to its folder. Checks that ask for the same name and packages share one.
need_conda() {
    local name=$1
    shift
    CONDA_ENV=$CACHE/$name-$(printf '%s\n' "$@" | sort | cksum | cut -d' ' -f1)
    mkdir -p "$CACHE"
    (
        flock 9
        [ ! -f "$CONDA_ENV/.complete" ] || exit 0
        echo "Installing $*" >&2
        rm -rf "$CONDA_ENV"
        quietly micromamba create -y -p "$CONDA_ENV" --override-channels -c conda-forge "$@" &&
            touch "$CONDA_ENV/.complete"
    ) 9>"$CONDA_ENV.lock"
    export PATH=$CONDA_ENV/bin:$PATH
}

# have_shared FOLDER: whether that third-party data is beside the checkout. If not, says what is skipped.
have_shared() {
    [ -d "$SHARED/$1" ] && return
    echo "SKIPPED: what needs $SHARED/$1. docs/benchmarks.md names the sources of that data."
    return 1
}

# sources PATTERN...: the checkout's files, committed or not, that match.
sources() {
    git ls-files --cached --others --exclude-standard -- "$@"
}
