"""`scripts/test bindings` runs these tests, on the package that pip has installed."""

import subprocess
import sys
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def root():
    return Path(__file__).resolve().parents[2]


@pytest.fixture(scope="session")
def scale(root):
    return root / "bindings/tests/scale.spirl"


@pytest.fixture(scope="session")
def call():
    """Runs a program, checks its exit status, and gives what it did."""

    def call(*words, status=0, **more):
        done = subprocess.run([str(it) for it in words], capture_output=True, check=False, **more)
        assert done.returncode == status, (done.stdout + done.stderr).decode(errors="replace")
        return done

    return call


@pytest.fixture(scope="session")
def command(call):
    """Runs the command that the wheel brings, and gives its standard output."""
    return lambda *words, **more: call(Path(sys.executable).with_name("spirl"), *words, **more).stdout
