core_sources += files(
  'devices.c', 'items.c', 'limits.c', 'model.c', 'offers.c', 'reach.c', 'rooms.c', 'work.c',
)
