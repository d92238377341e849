core_sources += files(
  'assign.c', 'capacity_map.c', 'counts.c', 'least_harm.c', 'relax.c', 'replay.c', 'split.c',
)
