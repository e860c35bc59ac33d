import pytest


@pytest.fixture(params=["ruby", "python"])
def either(request, world):
    """Write the same plugin in each language in turn."""

    def write(ruby, python, id="a"):
        return world.ruby(ruby, id=id) if request.param == "ruby" else world.python(python, id=id)

    return write
