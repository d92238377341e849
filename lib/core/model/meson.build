core_sources += files(
  'capacities.c', 'eligible.c', 'items.c', 'model.c', 'node_rules.c', 'objective.c', 'offers.c',
)
