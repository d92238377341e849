core_sources += files('assign.c', 'ledger.c', 'relax.c', 'replay.c', 'split.c', 'terrain.c')
