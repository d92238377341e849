core_sources += files(
  'actions.c', 'admit.c', 'blind.c', 'consolidate.c', 'consolidate_moves.c', 'consolidate_rank.c',
  'consolidate_trial.c', 'decide.c', 'draft.c', 'finish.c', 'gangs.c', 'placements.c',
  'planner.c', 'removal.c', 'serving.c', 'settle.c', 'sites.c', 'solve.c', 'spread.c', 'stage.c',
  'trim.c',
)
