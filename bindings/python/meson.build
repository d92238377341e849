# The build folder gets a copy of the package beside its library, for an editable install or
# PYTHONPATH=build/bindings/python. Only a wheel installs it.
fs = import('fs')
python_package = []
python_install = {'install': get_option('wheel'), 'install_tag': 'python-runtime'}
python_site = get_option('wheel') ? import('python').find_installation().get_install_dir() : ''
subdir('scaleplan')
if get_option('wheel')
  subdir('scaleplan_commands')
endif
alias_target('python-package', python_package)
