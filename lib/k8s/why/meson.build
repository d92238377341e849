adapter_sources += files('pods.c', 'why.c')
