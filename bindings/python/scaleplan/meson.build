sources = files(
  '__init__.py', '_errors.py', '_library.py', '_load.py', '_plan.py', '_problem.py', '_records.py',
  '_solve.py', '_tracker.py', 'py.typed', 'sim.py',
)
foreach source : sources
  python_package += fs.copyfile(source, install_dir: python_site / 'scaleplan', kwargs: python_install)
endforeach

# One unversioned library of the core and the adapters, since a wheel cannot hold soname links.
python_package += shared_library(
  'scaleplan-python', 'stop.c',
  objects: [core.extract_all_objects(recursive: true), adapters.extract_all_objects(recursive: true)],
  dependencies: adapter_build_dep,
  link_args: '-Wl,--version-script=' + core_symbols,
  link_depends: core_symbols,
  kwargs: python_install,
)

subdir('ray')
