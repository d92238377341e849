if not have_adapters or not python.found()
  subdir_done()
endif

foreach name : ['files', 'manifests', 'options', 'questions', 'prices', 'schema', 'simulate', 'text']
  test(name, python, args: ['-B', files('test_@0@.py'.format(name))], depends: cli,
       env: {'SCALEPLAN': cli.full_path()}, suite: 'cli', timeout: 300)
endforeach
test('examples', python, args: [files('../../docs/run_examples.py'), cli], suite: 'docs', timeout: 300)

first_plan = executable('first-plan', '../../../docs/examples/first-plan.c', dependencies: core_dep)
test('first-plan', find_program('sh'), suite: 'docs',
     args: ['-c', 'test "$("$0")" = "launch 2 of a10g"', first_plan])
test('readme-shows-first-plan', python, suite: 'docs', args: [
  '-c', 'import sys; page, code = (open(path, "rb").read() for path in sys.argv[1:]); sys.exit(code not in page)',
  files('../../../README.md', '../../../docs/examples/first-plan.c'),
])
