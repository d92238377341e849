core_sources += files(
  'actions.c', 'admit.c', 'arrange.c', 'bind.c', 'blind.c', 'decide.c', 'domain_search.c',
  'domains.c', 'fill.c', 'gangs.c', 'last_packing.c', 'placements.c', 'plan.c', 'planner.c',
  'purse.c', 'rearrange.c', 'removal.c', 'repair.c', 'serving.c', 'settle.c', 'slots.c',
  'spread_gangs.c', 'stage.c', 'trim.c', 'warm_start.c',
)
