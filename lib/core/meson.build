core_sources = files('solve.c')
subdir('base')
subdir('problem')
subdir('rules')
subdir('model')
subdir('pack')
subdir('bound')
subdir('search')
subdir('topology')
subdir('plan')
subdir('consolidate')
subdir('adaptive')
subdir('explain')
subdir('write')
subdir('track')
subdir('verify')

core_private_headers = include_directories('.')
core_symbols = meson.current_source_dir() / 'libscaleplan.map'

core = both_libraries(
  'scaleplan', core_sources,
  c_args: '-DSCALEPLAN_VERSION="@0@"'.format(meson.project_version()),
  include_directories: [public_headers, core_private_headers],
  dependencies: libm,
  link_args: ['-Wl,--version-script=' + core_symbols, '-Wl,-Bsymbolic-functions', '-Wl,-z,now'],
  link_depends: core_symbols,
  version: meson.project_version(),
  install: true,
)
core_dep = declare_dependency(link_with: core, include_directories: public_headers)
meson.override_dependency('scaleplan', declare_dependency(
  link_with: get_option('default_library') == 'static' ? core.get_static_lib() : core,
  include_directories: public_headers,
))
pkgconfig.generate(core, description: 'Scaling plans for GPU clusters')
