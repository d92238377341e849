core_sources += files('forecast.c', 'history.c', 'remember.c', 'track.c')
