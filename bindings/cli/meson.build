cli_sources = files(
  'convert.c',
  'from_empty.c',
  'lint.c',
  'load.c',
  'main.c',
  'options.c',
  'output.c',
  'patch.c',
  'plan.c',
  'pool.c',
  'schema.c',
  'simulate.c',
  'solve.c',
  'sweep.c',
  'verify.c',
  'why.c',
  'without.c',
)

# It sees only the public headers, and carries both libraries so that it runs from any prefix.
cli = executable(
  'scaleplan', cli_sources,
  c_args: '-D_XOPEN_SOURCE=700',
  include_directories: public_headers,
  objects: [core.extract_all_objects(recursive: true), adapters.extract_all_objects(recursive: true)],
  dependencies: [
    adapter_build_dep.partial_dependency(link_args: true, links: true),
    cjson.as_system(),
  ],
  install: true,
)
meson.override_find_program('scaleplan', cli)
install_man('../../docs/scaleplan.1')

# kubectl finds a plugin on PATH by its name. The copy beside the built program is for the tests.
import('fs').copyfile('kubectl-scaleplan', install: true, install_dir: get_option('bindir'),
                      install_mode: 'rwxr-xr-x')
