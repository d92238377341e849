core_sources += files(
  'actions.c', 'binding_order.c', 'check.c', 'cluster.c', 'devices.c', 'domains.c', 'figures.c',
  'gangs.c', 'limits.c', 'load.c', 'match.c', 'placements.c', 'removal.c', 'placed_work.c',
  'topology.c', 'verify.c',
)
