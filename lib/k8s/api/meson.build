adapter_sources += files(
  'lint.c',
  'misspelt.c',
  'patch.c',
  'reader.c',
)
