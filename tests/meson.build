subdir('support')
subdir('portable')

criterion = dependency('criterion', required: get_option('tests'))
check = dependency('check', required: get_option('tests'))
if not criterion.found() or not check.found()
  subdir_done()
endif

subdir('core')
subdir('core/verify')
subdir('core/track')
subdir('core/api')
subdir('core/property')
subdir('abi')
subdir('adapters')

# A folder that tests the adapters or the command line starts by checking that they are built.
subdir('cases')
subdir('core/explain')
subdir('io')
subdir('sim')
subdir('bindings/cli')
subdir('k8s/ray')
subdir('k8s/plain')
subdir('bindings/python')
