# For whatever builds the controller. Source it after .ci/lib.sh.

# need_new_go: a Go for the controller. All who build it use the same, and so share what is compiled.
need_new_go() {
    printf '%s\n' go1.26.4 "$(go env GOVERSION 2>/dev/null)" | sort -CV || need_conda go go
    export CC=gcc CGO_ENABLED=1 GOFLAGS=-buildvcs=false PKG_CONFIG_PATH=$BUILD/meson-uninstalled
    # Go's cache does not see C headers change, so their digest is made part of its key.
    CGO_CPPFLAGS=-DSCALEPLAN_HEADERS=$(cat include/scaleplan/*.h | cksum | cut -d' ' -f1)
    export CGO_CPPFLAGS
}
