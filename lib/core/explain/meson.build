core_sources += files(
  'aftermath.c', 'explain.c', 'first_fit.c', 'lexicon.c', 'match.c', 'misfit.c', 'mismatch.c',
  'offerings.c', 'remedy.c', 'screen.c', 'set.c', 'shortage.c', 'sizes.c', 'spare.c', 'subject.c',
  'wording.c',
)
