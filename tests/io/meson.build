if not have_adapters
  subdir_done()
endif

# Both libraries as objects, so that tests reach private calls and can fail any allocation.
library_objects = [
  core.extract_all_objects(recursive: true),
  adapters.extract_all_objects(recursive: true),
]
failing_malloc_dep = declare_dependency(
  sources: files('failing_malloc.c'),
  include_directories: include_directories('.'),
  link_args: '-Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=strdup,--wrap=strndup,--wrap=free',
  dependencies: [adapter_build_dep, criterion],
)
version_1 = '-DFIXTURES="@0@"'.format(meson.current_source_dir() / 'version-1')

comma_locale = []
localedef = find_program('localedef', required: false, native: true)
if localedef.found() and import('fs').exists('/usr/share/i18n/locales/de_DE')
  comma_locale = custom_target(
    output: 'de_DE',
    command: [localedef, '-i', 'de_DE', '-f', 'ISO-8859-1', '@OUTPUT@'],
  )
endif

test('io',
     executable('io', 'api.c', 'items.c', 'text.c', objects: library_objects, c_args: version_1,
                dependencies: [adapter_build_dep, criterion]),
     depends: comma_locale, env: {'LOCPATH': meson.current_build_dir()}, suite: 'io')
test('io-allocation',
     executable('io-allocation', 'allocation.c', objects: library_objects, c_args: version_1,
                dependencies: failing_malloc_dep),
     suite: 'io', timeout: 300)
