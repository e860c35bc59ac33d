"""Keep a project's PYTHONPATH from replacing modules of ours. This imports only what Python has loaded at start."""

import os
import sys


def put_pythonpath_last() -> None:
    """Plugins can still import from it, but a project's `email.py` no longer hides the standard library's.

    A folder that kward-host itself came from keeps its place, since our dependencies may be there too.
    """
    folders = {os.path.abspath(folder) for folder in os.environ.get("PYTHONPATH", "").split(os.pathsep)}
    ours = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
    standard_library = os.path.dirname(os.__file__)
    projects = folders - {ours, standard_library}
    sys.path.sort(key=lambda folder: os.path.abspath(folder) in projects)
