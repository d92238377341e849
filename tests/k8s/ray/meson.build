if not have_adapters
  subdir_done()
endif

test('damage',
     executable('k8s-damage', 'damage.c', objects: library_objects, dependencies: failing_malloc_dep,
                c_args: '-DROOT="@0@"'.format(meson.project_source_root())),
     suite: 'k8s', timeout: 600)

if not python.found()
  subdir_done()
endif

foreach name : ['groups', 'work', 'live', 'lint', 'status', 'inputs']
  test(name, python, args: ['-B', files('test_@0@.py'.format(name))], depends: cli,
       env: {'SCALEPLAN': cli.full_path(), 'PYTHONPATH': meson.current_source_dir() / '../../bindings/cli'},
       suite: 'k8s', timeout: 300)
endforeach
