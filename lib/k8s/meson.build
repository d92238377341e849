adapter_sources += files(
  'accelerators.c',
  'findings.c',
  'lint.c',
  'manifest.c',
  'patch.c',
  'reader.c',
  'spelling.c',
)
subdir('plain')
subdir('ray')
