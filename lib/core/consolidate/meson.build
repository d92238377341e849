core_sources += files('consolidate.c', 'estimate.c')
