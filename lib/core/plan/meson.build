core_sources += files(
  'actions.c', 'admit.c', 'blind.c', 'decide.c', 'draft.c', 'finish.c', 'gangs.c', 'placements.c',
  'planner.c', 'removal.c', 'serving.c', 'settle.c', 'sites.c', 'spread.c', 'stage.c', 'trim.c',
)
