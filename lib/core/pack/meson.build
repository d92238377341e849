core_sources += files(
  'candidates.c', 'construct.c', 'device_assignment.c', 'downsize.c', 'eligible.c', 'greedy.c',
  'open_bin.c', 'packer.c', 'packing.c',
)
