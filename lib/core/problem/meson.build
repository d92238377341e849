core_sources += files(
  'checks.c', 'cluster.c', 'error.c', 'fields.c', 'host.c', 'prices.c', 'quotas.c', 'record_edit.c',
  'record_merge.c', 'record_read.c', 'selection.c', 'store.c', 'topology_limit.c',
  'tree.c',
)
