apiVersion: ray.io/v1
kind: RayService
metadata: {name: broken}
spec:
  serveConfigV2: "applications: ["
  rayClusterConfig:
    headGroupSpec:
      template: {spec: {containers: [{name: ray, resources: {limits: {cpu: 1}}}]}}
