test('api', executable('test-api', 'api.c', dependencies: [check, core_dep, dependency('threads')]),
     suite: 'sanitized')

# An instrumented library cannot be loaded into a plain Python.
if get_option('b_sanitize') == 'none'
  test('keys', find_program('check_keys.py'),
       args: [core.get_shared_lib(), meson.project_source_root() / 'include/scaleplan/fields.h'])
endif
