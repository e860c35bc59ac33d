import pytest

from support.effects import Project


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """Shared by a file's tests, which must not change it."""
    return Project(tmp_path_factory.mktemp("effects"))
