core_sources += files('adaptive.c', 'moves.c', 'slots.c', 'spares.c')
