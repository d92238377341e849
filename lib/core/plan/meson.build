core_sources += files(
  'actions.c', 'admit.c', 'blind.c', 'decide.c', 'domains.c', 'draft.c', 'finish.c', 'gangs.c',
  'placements.c', 'planner.c', 'removal.c', 'serving.c', 'settle.c', 'spread_gangs.c', 'stage.c',
  'trim.c',
)
