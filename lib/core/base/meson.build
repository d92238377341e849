core_sources += files('amount.c', 'arena.c', 'names.c', 'phrase.c', 'sort.c', 'spelling.c')
