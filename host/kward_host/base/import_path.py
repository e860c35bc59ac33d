"""Keep a project's PYTHONPATH from replacing modules of ours. This imports only what Python has loaded at start."""

import os
import sys

OWN_FOLDER = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))


def pythonpath() -> list[str]:
    given = os.environ.get("PYTHONPATH")
    return [os.path.abspath(folder) for folder in given.split(os.pathsep)] if given else []


def put_pythonpath_last() -> None:
    """Plugins can still import from it, but a project's `email.py` no longer hides the standard library's.

    A folder that kward-host itself came from keeps its place, since our dependencies may be there too.
    """
    projects = [folder for folder in pythonpath() if folder not in (OWN_FOLDER, os.path.dirname(os.__file__))]
    sys.path[:] = [folder for folder in sys.path if os.path.abspath(folder) not in projects] + projects
