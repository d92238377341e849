# For checks that need the real servers. Source it after .ci/lib.sh.
need_apt iproute2 openssl util-linux python3
need_conda kubernetes kubernetes-server=1.34 kubernetes-client=1.34 etcd
WITH_SERVERS=$ROOT/tests/servers/kubernetes/with-servers

# Puts KubeRay's operator on PATH as ray-operator, with its CRDs in a folder beside it. It is built
# once for each go.mod.
need_kuberay() {
    local source=$ROOT/tests/servers/kubernetes/kuberay-operator folder
    local module=github.com/ray-project/kuberay/ray-operator
    folder=$CACHE/kuberay-$(cksum <"$source/go.mod" | cut -d' ' -f1)
    (
        flock 9
        [ ! -f "$folder/.complete" ] || exit 0
        source .ci/new-go.sh
        need_new_go
        echo "Building KubeRay's operator" >&2
        cd "$source"
        mkdir -p "$folder/crds"
        quietly go build -ldflags=-s -o "$folder/ray-operator" $module
        install -m 644 "$(go list -m -f '{{.Dir}}' $module)"/config/crd/bases/*.yaml "$folder/crds"
        touch "$folder/.complete"
    ) 9>"$folder.lock"
    export PATH=$folder:$PATH
}
