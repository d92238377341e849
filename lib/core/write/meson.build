core_sources += files('placements.c', 'write.c')
