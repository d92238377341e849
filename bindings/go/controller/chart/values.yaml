# Required. docs/install.md says how to build it.
image: ""
imagePullSecrets: []

# With all of these off it only advises. Each adds the permissions that it needs.
launch: false
remove: false
drain: false
steer: false

# Price lists and problem files, by name. They are read in order of name, after the policy.
files: {}

# A problem's `policy`. `scheduler` is `follows` with steer and `blind` without, unless it is set here.
policy:
  idle_timeout_s: 600
# The policy's `consolidate`, once drain is on.
consolidate:
  after_s: 600
  min_saving: 0.1

# Further flags, such as -interval=30s.
args: []

replicas: 1
resources:
  requests: {cpu: 250m, memory: 1Gi}
priorityClassName: ""
nodeSelector: {}
tolerations: []
podAnnotations:
  prometheus.io/scrape: "true"
  prometheus.io/port: "8080"
