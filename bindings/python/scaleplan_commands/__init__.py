"""The wheel's commands: each hands the process over to the program of its name.

They are a package of their own so that they start without importing scaleplan.
"""

import os
import signal
import sys


def _run(name: str) -> None:
    # Python ignores these signals, and a program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    # An editable install has it in this package, and a wheel with the library.
    package = os.path.dirname(__file__)
    sites = [os.path.dirname(package), *filter(None, sys.path)]
    for folder in (package, *(os.path.join(site, ".scaleplan.mesonpy.libs") for site in sites)):
        program = os.path.join(folder, name)
        if os.path.isfile(program):
            os.execv(program, [program, *sys.argv[1:]])
    print(f"{name}: the program is missing. Install the package again.", file=sys.stderr)
    sys.exit(2)


def scaleplan() -> None:
    _run("scaleplan")


def kubectl_scaleplan() -> None:
    _run("kubectl-scaleplan")
