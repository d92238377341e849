# An ordinary interpreter cannot load a library that was built with sanitizers.
if not have_adapters or get_option('b_sanitize') != 'none'
  subdir_done()
endif

pytest = find_program('pytest-3', 'pytest', required: get_option('tests'))
if pytest.found()
  test('python', pytest, args: ['-q', '-p', 'no:cacheprovider', meson.current_source_dir()],
       env: {'PYTHONPATH': meson.project_build_root() / 'bindings/python',
             'PYTHONDONTWRITEBYTECODE': '1', 'SCALEPLAN': cli.full_path()},
       depends: [python_package, cli], suite: 'python', timeout: 300)
endif
