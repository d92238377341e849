core_sources += files(
  'devices.c', 'first_fit.c', 'host_classes.c', 'likeness.c', 'limits.c', 'match.c',
  'packing_keys.c', 'request.c', 'residual.c', 'rules.c', 'sites.c', 'sizes.c', 'topology.c',
  'work.c',
)
