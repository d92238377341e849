# The controller, and the command beside it. The context is the folder that scripts/release fills:
#   docker build -f scripts/images/controller.Dockerfile -t scaleplan-controller dist
ARG BASE=debian:12-slim
FROM ${BASE}
COPY scaleplan_*.deb /tmp/
RUN dpkg -i /tmp/scaleplan_*.deb && rm /tmp/scaleplan_*.deb
USER 65532:65532
ENTRYPOINT ["scaleplan-controller"]
