"""Puts the program `instrlower`, as scripts/build has left it, on PATH."""

import os
from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def program_on_path(pytestconfig, monkeypatch):
    built = Path(pytestconfig.getoption("--target-dir")).resolve() / "release"
    monkeypatch.setenv("PATH", str(built), prepend=os.pathsep)


@pytest.fixture
def project(tmp_path, monkeypatch):
    """An empty working directory, with a space in its path."""
    directory = tmp_path / "my project"
    directory.mkdir()
    monkeypatch.chdir(directory)
    return directory
