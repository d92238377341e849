import os
import subprocess
from pathlib import Path

import pytest


@pytest.fixture
def root():
    return Path(__file__).parents[3]


@pytest.fixture
def example(root):
    return root / "docs/examples/gpu-burst.yaml"


@pytest.fixture
def manifests(root):
    return root / "tests/cases/manifests"


@pytest.fixture
def cli():
    """What the command line prints, which the package must agree with."""

    def run(*arguments):
        command = [os.environ["SCALEPLAN"], *map(str, arguments)]
        return subprocess.run(command, stdout=subprocess.PIPE, encoding="utf-8").stdout

    return run
