core_sources += files(
  'candidates.c', 'device_assignment.c', 'downsize.c', 'eligible.c', 'greedy.c', 'maximal.c',
  'open_bin.c', 'packer.c', 'packing.c', 'presolve.c', 'value_correction.c',
)
