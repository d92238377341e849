core_sources += files('devices.c', 'items.c', 'limits.c', 'model.c', 'offers.c', 'rooms.c', 'work.c')
