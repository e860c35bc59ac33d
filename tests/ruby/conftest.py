import pytest

from support.rubies import managed_prefix


@pytest.fixture(scope="session")
def real_managed():
    return managed_prefix()


@pytest.fixture
def managed(real_managed, world):
    """The managed Ruby is installed in the world's cache."""
    place = world.root / "cache/kward-host/ruby"
    place.parent.mkdir(parents=True)
    place.symlink_to(real_managed)
    return place
