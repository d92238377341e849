if not have_adapters
  subdir_done()
endif

python = import('python').find_installation('python3', modules: 'yaml', required: false)
if not python.found()
  python = import('python').find_installation('/usr/bin/python3', modules: 'yaml',
                                              required: get_option('tests'))
endif
if not python.found()
  subdir_done()
endif

# Each case file is a test. After adding one, configure again: touch this file.
foreach name : run_command(python, '-c', 'import glob, sys; print(*sorted(glob.glob("*.yaml", root_dir=sys.argv[1])))',
                           meson.current_source_dir(), check: true).stdout().split()
  test(name.replace('.yaml', ''), python, args: [files('run_cases.py'), cli, files(name)], suite: 'cases',
       timeout: 300)
endforeach
