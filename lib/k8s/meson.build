# This folder holds what the two layers, plain/ and ray/, share. api/ joins them to the loader and
# to the public calls.
adapter_sources += files(
  'accelerators.c',
  'edit.c',
  'findings.c',
  'manifest.c',
  'spelling.c',
)
subdir('plain')
subdir('ray')
subdir('api')
