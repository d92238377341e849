core_sources += files(
  'bound.c', 'column_generation.c', 'dual_ascent.c', 'dual_feasible.c', 'dual_smoothing.c',
  'integer_rounding.c', 'knapsack.c', 'knapsack_dfs.c', 'knapsack_items.c', 'master.c', 'simplex.c',
  'surrogate.c',
)
