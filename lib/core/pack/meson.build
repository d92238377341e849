core_sources += files(
  'bound.c', 'construct.c', 'dive.c', 'enumerate.c', 'fleet.c', 'gauges.c', 'goods.c', 'greedy.c',
  'knapsack.c', 'master.c', 'minimise.c', 'packer.c', 'packing.c', 'proof.c', 'reach.c',
  'relaxation.c', 'search.c', 'seats.c', 'shelf.c', 'shrink.c', 'simplex.c', 'surrogate.c',
  'tariff.c', 'tray.c',
)
