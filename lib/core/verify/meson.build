core_sources += files(
  'actions.c', 'check.c', 'cluster.c', 'devices.c', 'figures.c', 'gangs.c', 'limits.c', 'load.c',
  'match.c', 'placements.c', 'removal.c', 'verify.c',
)
