core_sources += files('choices.c', 'placements.c', 'write.c')
