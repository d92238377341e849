# The Go package with Debian's Go and with conda-forge's, then the example operator against the
# real API server and scheduler.
source "$(dirname "$0")/../lib.sh"
source tests/servers/kubernetes/lib.sh
need_apt golang-go

export CC=gcc CGO_ENABLED=1 GOTOOLCHAIN=local GOPROXY=off GOFLAGS=-buildvcs=false
export PKG_CONFIG_PATH=$BUILD/meson-uninstalled LD_LIBRARY_PATH=$BUILD/lib:$BUILD/lib/core
# Go's cache does not see C headers change, so their digest is made part of its key.
CGO_CPPFLAGS=-DSCALEPLAN_HEADERS=$(cat include/scaleplan/*.h | cksum | cut -d' ' -f1)
export CGO_CPPFLAGS
cd bindings/go

/usr/bin/go version
/usr/bin/go test -count=1 -race .
need_conda go go
go version
go test -count=1 ./...
go build -o "$BUILD/operator" ./examples/operator

"$WITH_SERVERS" python3 "$ROOT/tests/servers/kubernetes/check_operator.py" "$BUILD/operator" \
    examples/operator/pools.yaml
