adapter_sources += files(
  'buffer.c', 'date.c',
  'escape.c', 'json.c', 'names.c', 'number.c', 'scanner.c', 'source.c', 'tree.c', 'yaml.c',
)
