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

foreach name : ['consolidation', 'savings', 'explaining', 'lifecycle', 'packing', 'refusals', 'kubernetes']
  test(name, python, args: [files('run_cases.py'), cli, files(name + '.yaml')], suite: 'cases',
       timeout: 300)
endforeach
