core_sources += files(
  'consolidate.c', 'moves.c', 'rank.c', 'trial.c',
)
