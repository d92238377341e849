adapter_sources += files(
  'buffer.c', 'cursor.c', 'date.c', 'escape.c', 'json.c', 'names.c', 'number.c', 'prune.c',
  'scanner.c', 'source.c', 'tree.c', 'yaml.c',
)
