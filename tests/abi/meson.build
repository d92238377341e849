header_folder = meson.project_source_root() / 'include'

# Instrumented builds export and import their runtime's symbols too.
if get_option('b_sanitize') == 'none' and not get_option('b_coverage')
  exports = find_program('exports.sh')
  test('core-exports', exports,
       args: [core.get_shared_lib(), header_folder / 'scaleplan/scaleplan.h'])
  test('core-is-pure', find_program('pure.sh'), args: [core.get_shared_lib(), core.get_static_lib()])
  if have_adapters
    adapter_headers = []
    foreach name : ['io.h', 'k8s.h', 'sim.h']
      adapter_headers += header_folder / 'scaleplan' / name
    endforeach
    test('adapter-exports', exports, args: [adapters.get_shared_lib(), adapter_headers])
  endif
endif

test('layers', find_program('layers.sh'), args: meson.project_source_root() / 'lib')

cxx = find_program('c++', 'g++', 'clang++', required: false)
if cxx.found()
  test('headers', find_program('headers.sh'), args: [cxx.full_path(), header_folder], timeout: 120)
endif
