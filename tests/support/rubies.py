"""The two Rubies: one that is older than Kward's, and the managed one. Each is installed if need be."""

import os
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "kward-host")
OLD_VERSION = "3.1.2"


@cache
def managed_prefix():
    return installed("ruby")


@cache
def old_prefix():
    return installed(f"ruby-{OLD_VERSION}-for-tests", f"ruby =={OLD_VERSION}")


def installed(name, *spec):
    subprocess.run([sys.executable, "-m", "kward_host.ruby.managed", CACHE / name, *spec], check=True)
    return CACHE / name


def copy_as_released(source, prefix):
    """A managed Ruby without the gems that were added since. What tells Ruby its own folder is copied."""
    (prefix / "lib/ruby").mkdir(parents=True)
    (prefix / "bin").mkdir()
    shutil.copy(source / "bin/ruby", prefix / "bin")
    shutil.copytree(source / "lib/ruby/gems", prefix / "lib/ruby/gems", ignore=_not_needed)
    [rbconfig] = source.glob("lib/ruby/[0-9]*/*/rbconfig.rb")
    shutil.copytree(rbconfig.parents[1], prefix / rbconfig.parents[1].relative_to(source))
    for path in [*source.glob("lib/*"), *source.glob("lib/ruby/*")]:
        place = prefix / path.relative_to(source)
        if path.name.startswith("libruby"):
            shutil.copy(path, place, follow_symlinks=False)
        elif not place.exists():
            place.symlink_to(path)
    (prefix / ".installed").touch()
    gems = subprocess.check_output([prefix / "bin/ruby", "-e", "print Gem.default_dir"], text=True)
    assert gems.startswith(str(prefix)), "a test would install gems in the real managed Ruby"


def _not_needed(folder, names):
    if Path(folder).name not in ("gems", "specifications", "cache", "extensions", "doc") or folder.endswith(
        "ruby/gems"
    ):
        return []
    return [name for name in names if not name.startswith(("logger-", "base64-", "default"))]
