core_sources += files(
  'diving.c', 'minimise.c', 'ruin_recreate.c',
)
