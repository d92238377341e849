if not have_adapters
  subdir_done()
endif

test('sim',
     executable('test-sim', 'adaptive.c', 'bills.c', 'chaos.c', 'ideal.c', 'slurm.c', 'topology.c', 'traces.c',
                dependencies: [criterion, support_dep, adapters_dep]),
     depends: comma_locale, env: {'LOCPATH': meson.current_build_dir() / '../io'}, suite: 'sim',
     timeout: 900)
test('sim-allocation',
     executable('sim-allocation', 'allocation.c', objects: library_objects,
                dependencies: failing_malloc_dep),
     suite: 'sim', timeout: 300)
