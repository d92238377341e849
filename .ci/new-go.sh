# For whatever builds Go code that imports Kubernetes. Source it after .ci/lib.sh.

# need_new_go: compiling Kubernetes' packages is the longest part of a run, so all use one Go and one
# set of flags, and the go.mod files of the controller and Karpenter name the same versions. Without
# inlining, and with fewer collections, the compiler takes half the time.
need_new_go() {
    printf '%s\n' go1.26.4 "$(go env GOVERSION 2>/dev/null)" | sort -CV || need_conda go go
    export CC=gcc CGO_ENABLED=1 GOGC=400 PKG_CONFIG_PATH=$BUILD/meson-uninstalled
    export GOFLAGS="-buildvcs=false '-gcflags=all=-l -dwarf=false'"
    # Go's cache does not see C headers change, so their digest is made part of its key.
    CGO_CPPFLAGS=-DSCALEPLAN_HEADERS=$(cat include/scaleplan/*.h | cksum | cut -d' ' -f1)
    export CGO_CPPFLAGS
}
