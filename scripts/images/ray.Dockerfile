# The sidecar of Ray's autoscaler. BASE must have the Ray of the cluster's head. The context is the
# folder that scripts/release fills, with your prices in it as ray-prices.yaml:
#   docker build -f scripts/images/ray.Dockerfile -t my-ray-with-scaleplan dist
ARG BASE=rayproject/ray:2.54.0
FROM ${BASE}
COPY scaleplan-*.whl /tmp/
COPY ray-prices.yaml /etc/scaleplan/
RUN pip install --no-cache-dir --no-index /tmp/scaleplan-*.whl
