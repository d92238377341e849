# The build folder gets a package that PYTHONPATH=build/bindings/python can import. Only a wheel
# installs it.
fs = import('fs')
python_package = []
python_folders = {}
subdir('scaleplan')
alias_target('python-package', python_package)

if get_option('wheel')
  python = import('python').find_installation()
  foreach folder, sources : python_folders
    python.install_sources(sources, subdir: folder)
  endforeach
endif
