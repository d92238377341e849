python_package += fs.copyfile('__init__.py', install_dir: python_site / 'scaleplan_commands',
                              kwargs: python_install)
# Beside the library: in the package, auditwheel would refuse them, or the wheel would be tied to
# one version of Python.
programs_install = python_install + {'install_dir': get_option('libdir')}
python_package += [
  fs.copyfile('../../cli/kubectl-scaleplan', 'kubectl-scaleplan', kwargs: programs_install),
  custom_target(input: cli, output: 'scaleplan', command: ['cp', '@INPUT@', '@OUTPUT@'],
                kwargs: programs_install),
]
