core_sources += files(
  'capacities.c', 'devices.c', 'eligible.c', 'items.c', 'limits.c', 'model.c', 'offers.c', 'work.c',
)
