core_sources += files(
  'explain.c', 'match.c', 'misfit.c', 'mismatch.c', 'offers.c', 'outcome.c', 'remedy.c', 'screen.c',
  'set.c', 'shortage.c', 'sizes.c', 'spare.c', 'subject.c', 'trial.c', 'vocabulary.c', 'wording.c',
)
