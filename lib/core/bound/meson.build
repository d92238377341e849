core_sources += files(
  'column_generation.c', 'continuous.c', 'dual_ascent.c', 'dual_feasible.c', 'dual_simplex.c',
  'dual_smoothing.c', 'integer_rounding.c', 'knapsack.c', 'knapsack_dfs.c', 'knapsack_items.c',
  'knapsack_lp.c', 'lagrangian.c', 'master.c', 'rounded_capacity.c', 'simplex.c',
)
