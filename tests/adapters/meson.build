if have_adapters
  wrapped = []
  foreach name : ['malloc', 'calloc', 'realloc', 'strdup', 'strndup']
    wrapped += '-Wl,--wrap=' + name
  endforeach
  test('adapter-allocation', executable(
    'test-allocation', 'allocation.c',
    objects: [adapters.get_static_lib().extract_all_objects(recursive: true),
              core.get_static_lib().extract_all_objects(recursive: true)],
    link_args: wrapped,
    dependencies: [criterion, adapter_build_dep],
  ), workdir: meson.project_source_root(), timeout: 600, suite: 'sanitized')
endif
