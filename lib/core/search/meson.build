core_sources += files(
  'branch_and_bound.c', 'diving.c', 'minimise.c', 'ruin_recreate.c', 'surrogate_limits.c',
)
