core_sources += files(
  'actions.c', 'admit.c', 'blind.c', 'decide.c', 'domain_search.c', 'domains.c', 'gangs.c',
  'last_copies.c',
  'last_packing.c', 'placements.c', 'plan.c', 'planner.c', 'removal.c', 'serving.c', 'settle.c',
  'spread_gangs.c', 'stage.c', 'topology_binding.c', 'topology_fill.c', 'topology_hosts.c',
  'topology_insertion.c', 'topology_limits.c', 'topology_local_search.c', 'topology_repair.c',
  'topology_search.c', 'trim.c', 'warm_start.c',
)
