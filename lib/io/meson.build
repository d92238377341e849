adapter_sources += files(
  'assign.c', 'decode.c', 'encode.c', 'ids.c', 'join.c', 'json.c', 'keys.c', 'loader.c',
  'reader.c', 'schema.c', 'selector.c', 'shares.c', 'spec.c',
)
