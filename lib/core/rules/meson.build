core_sources += files(
  'devices.c', 'first_fit.c', 'host_classes.c', 'limits.c', 'match.c', 'request.c', 'residual.c',
  'rules.c', 'sizes.c', 'work.c',
)
