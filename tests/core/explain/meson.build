if not have_adapters or not python.found()
  subdir_done()
endif

test('wording', python, args: [files('../../cases/run_cases.py'), cli, files('cases.yaml')],
     suite: 'explain', timeout: 300)
test('following hints', python, args: [files('follow_hints.py'), cli], suite: 'explain',
     timeout: 600)
test('every reason is documented', python,
     args: files('check_docs.py', '../../../lib/core/problem/fields.def', '../../../docs/reasons.md'),
     suite: 'explain')
