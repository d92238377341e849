subdir('core')

cjson = dependency('libcjson', required: get_option('adapters'))
libyaml = dependency('yaml-0.1', required: get_option('adapters'))
libcsv = cc.find_library('csv', has_headers: 'csv.h', required: get_option('adapters'))
have_adapters = cjson.found() and libyaml.found() and libcsv.found()
if not have_adapters
  subdir_done()
endif

adapter_sources = files('readers.c')
subdir('text')
subdir('io')
subdir('k8s')
subdir('k8s/why')
subdir('sheet')
subdir('sim')

# What it takes to compile the adapters' sources, here, in tests and in the wheel.
adapter_build_dep = declare_dependency(
  compile_args: '-D_XOPEN_SOURCE=700',
  include_directories: [public_headers, include_directories('.')],
  dependencies: [cjson.as_system(), libyaml, libcsv, libm, dependency('threads')],
)
adapter_symbols = meson.current_source_dir() / 'libscaleplan-adapters.map'

adapters = both_libraries(
  'scaleplan-adapters', adapter_sources,
  dependencies: [adapter_build_dep, core_dep],
  link_args: '-Wl,--version-script=' + adapter_symbols,
  link_depends: adapter_symbols,
  version: meson.project_version(),
  install: true,
)
adapters_dep = declare_dependency(link_with: adapters, dependencies: core_dep)
meson.override_dependency('scaleplan-adapters', adapters_dep)
pkgconfig.generate(adapters, libraries: core,
                   description: 'Files, Kubernetes manifests and a simulator for scaleplan')
