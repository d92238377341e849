core_sources += files('remember.c', 'track.c')
