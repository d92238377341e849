core_sources += files(
  'candidates.c',
  'consolidate.c',
  'estimate.c',
  'not_drained.c',
  'repack.c',
  'trial.c',
)
