core_sources += files(
  'ratio_greedy.c', 'device_assignment.c', 'downsize.c', 'eligible_offers.c', 'sequential_pattern.c', 'maximal.c',
  'open_bin.c', 'packer.c', 'packing.c', 'presolve.c', 'value_correction.c',
)
