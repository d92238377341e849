core_sources += files('amount.c', 'arena.c', 'names.c', 'phrase.c', 'set.c', 'sort.c', 'spelling.c')
