core_sources += files(
  'bound.c', 'construct.c', 'dive.c', 'enumerate.c', 'fleet.c', 'gauges.c', 'goods.c', 'master.c', 'proof.c', 'tariff.c', 'greedy.c', 'knapsack.c', 'minimise.c', 'packer.c',
  'packing.c', 'relaxation.c', 'search.c', 'seats.c', 'shelf.c', 'shrink.c', 'simplex.c',
  'surrogate.c', 'tray.c',
)
