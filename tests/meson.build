subdir('support')
subdir('portable')

criterion = dependency('criterion', required: get_option('tests'))
check = dependency('check', required: get_option('tests'))
if not criterion.found() or not check.found()
  subdir_done()
endif

subdir('core')
subdir('verify')
subdir('track')
subdir('api')
subdir('property')
subdir('abi')
subdir('adapters')

# A folder that tests the adapters or the command line starts by checking that they are built.
subdir('cases')
subdir('explain')
subdir('io')
subdir('sim')
subdir('cli')
subdir('k8s')
subdir('plain')
subdir('python')
