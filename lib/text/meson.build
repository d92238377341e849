adapter_sources += files(
  'buffer.c', 'c_locale.c', 'cursor.c', 'date.c', 'dialect.c', 'escape.c', 'fault.c', 'folder.c',
  'json.c', 'names.c', 'number.c', 'prune.c', 'replace.c', 'scanner.c', 'source.c', 'tree.c',
  'yaml.c',
)
