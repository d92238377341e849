# Spread, volumes, pacing and `why`, from public reports. The inputs are our own, and the answers are
# model-labelled. 1767614400 is 2026-01-05 12:00 UTC, the present of the inputs.

replicas that must be level over zones:  # Azure/AKS#2849
  files: [inputs/from-reports/zonal.yaml, inputs/from-reports/zone-spread.yaml]
  cost: 0.63

from empty, replicas in three zones need three nodes:
  files: [inputs/from-reports/zonal.yaml, inputs/from-reports/running-over-zones.yaml]
  args: [--from-empty]
  cost: 0.63

a spread over hosts that a drain would keep does not block it:  # kubernetes/autoscaler#6984
  files: [inputs/from-reports/general.yaml, inputs/from-reports/host-spread-thin.yaml]
  args: [--set, policy.consolidate.max_nodes=1]
  drain: 1

a Pod goes to the zone of its disk:  # kubernetes/kubernetes#75402
  files: [inputs/from-reports/zonal.yaml, inputs/from-reports/volume-zone.yaml]
  cost: 0.21

why names the Pod whose budget keeps a nearly empty Node:  # kubernetes-sigs/karpenter#2238
  files: [inputs/from-reports/general.yaml, inputs/from-reports/budget-blocks.yaml]
  args: [--set, policy.consolidate.max_nodes=1]
  command: [why, n2]
  mentions: [mesh]
