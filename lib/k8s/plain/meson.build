# The supply: Nodes and their types.
adapter_sources += files(
  'adjust.c',
  'assumptions.c',
  'learning.c',
  'listing.c',
  'matching.c',
  'nodes.c',
  'odd.c',
  'pools.c',
  'resources.c',
  'states.c',
  'supply.c',
  'taints.c',
  'types.c',
  'wellknown.c',
)

# The work: Pods and what makes them.
adapter_sources += files(
  'apart.c',
  'budgets.c',
  'build.c',
  'checks.c',
  'cluster.c',
  'controllers.c',
  'findings.c',
  'labels.c',
  'members.c',
  'pods.c',
  'read.c',
  'requests.c',
  'selectors.c',
  'shapes.c',
  'table.c',
  'work.c',
)
