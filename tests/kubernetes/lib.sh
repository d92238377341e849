# For checks that need the real servers. Source it after .ci/lib.sh.
need_apt iproute2 openssl util-linux python3
need_conda kubernetes kubernetes-server=1.34 kubernetes-client=1.34 etcd
WITH_SERVERS=$ROOT/tests/kubernetes/with-servers
