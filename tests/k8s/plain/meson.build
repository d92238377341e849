if not have_adapters
  subdir_done()
endif

test('plain-allocation',
     executable('plain-allocation', 'allocation.c', objects: library_objects,
                c_args: ['-DCLUSTER="@0@"'.format(meson.current_source_dir() / 'cluster.yaml'),
                         '-DSEEDS="@0@"'.format(
                           meson.project_source_root() / 'fuzz/corpus/manifest')],
                dependencies: failing_malloc_dep),
     suite: 'plain', timeout: 300)

test('supply-allocation',
     executable('supply-allocation', 'supply_allocation.c', objects: library_objects,
                c_args: '-DSEEDS="@0@"'.format(meson.project_source_root() / 'fuzz/corpus/manifest'),
                dependencies: failing_malloc_dep),
     suite: 'plain', timeout: 300)

names = ['pods', 'nodes', 'types', 'pools', 'changes', 'workloads', 'claims', 'topology', 'kinds', 'damage',
         'members', 'answers']
foreach name : python.found() ? names : []
  test(name, python, args: ['-B', '-m', 'unittest', 'test_' + name],
       workdir: meson.current_source_dir(), env: {'SCALEPLAN': cli.full_path()}, depends: cli,
       suite: 'plain', timeout: 300)
endforeach
