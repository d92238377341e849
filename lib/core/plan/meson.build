core_sources += files('arrange.c', 'bind.c', 'domain_search.c', 'purse.c', 'rearrange.c', 'repair.c')
core_sources += files(
  'actions.c', 'admit.c', 'blind.c', 'decide.c', 'domains.c', 'gangs.c', 'last_packing.c', 'placements.c', 'plan.c',
  'planner.c', 'removal.c', 'serving.c', 'settle.c', 'spread_gangs.c', 'stage.c', 'trim.c',
  'warm_start.c',
)
