# The controller under its chart's permissions, against the real API server, scheduler, controller
# manager and Karpenter. Arguments name scenarios of tests/servers/controller/check.py.
source "$(dirname "$0")/../lib.sh"
have_shared problems || exit 0
source tests/servers/kubernetes/lib.sh
need_conda helm kubernetes-helm
source .ci/new-go.sh
need_new_go

folder=$BUILD/controller-check
rm -rf "$folder"
mkdir -p "$folder"
export LD_LIBRARY_PATH=$BUILD/lib:$BUILD/lib/core PYTHONPATH=$ROOT/tests/servers/kubernetes
go build -C bindings/go/controller -ldflags=-s -o "$folder/controller" .
go build -C tests/servers/kubernetes/karpenter-kwok -ldflags=-s -o "$folder/karpenter" sigs.k8s.io/karpenter/kwok
source=$(go list -C tests/servers/kubernetes/karpenter-kwok -m -f '{{.Dir}}' sigs.k8s.io/karpenter)

# with-servers finds this one first, which keeps an audit log.
printf '#!/usr/bin/env bash\nexec %q --audit-policy-file=%q --audit-log-path=%q "$@"\n' \
    "$(command -v kube-apiserver)" "$ROOT/tests/servers/controller/audit.yaml" "$folder/audit.log" >"$folder/kube-apiserver"
chmod +x "$folder/kube-apiserver"
PATH=$folder:$PATH "$WITH_SERVERS" python3 tests/servers/controller/check.py "$folder/controller" "$SCALEPLAN" \
    "$SHARED/problems/burst-t10-200.json" "$folder" "$folder/karpenter" "$source" "$@" || {
    tail -n 40 "$folder"/{controller,karpenter}.log
    exit 1
}
