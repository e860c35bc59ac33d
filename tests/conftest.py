import os
import shutil

import pytest


@pytest.fixture(scope="session")
def ruby():
    return os.environ.get("KWARD_HOST_RUBY") or shutil.which("ruby")
