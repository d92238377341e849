core_sources += files('assign.c', 'counts.c', 'relax.c', 'replay.c', 'split.c', 'capacity_map.c')
