core_sources += files('capacities.c', 'eligible.c', 'items.c', 'model.c', 'objective.c', 'offers.c')
