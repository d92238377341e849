apiVersion: batch/v1
kind: Job
metadata: {name: a, labels: {on: "\0", on: b}}
spec:
  suspend: n
  parallelism: 0_10
  template: {spec: {containers: [{resources: {requests: {cpu: 3, <<: [{cpu: 0x1}]}}}]}}
