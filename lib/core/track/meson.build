core_sources += files('track.c')
