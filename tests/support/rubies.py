"""The two Rubies: the system's, which is older than Kward's, and the managed one."""

import shutil
import subprocess
import tempfile
from functools import cache
from pathlib import Path

from kward_host import BlockingHost


@cache
def managed_prefix():
    """It is installed if need be. Call this before a test moves the cache."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "a.rb").write_text('Kward.plugin { command("prefix") { RbConfig::CONFIG["prefix"] } }')
        with BlockingHost(home=None, plugin_dirs=[folder], config={"kward_host": {"ruby": "managed"}}) as host:
            return Path(host.session().run_command("prefix").message)


@cache
def old_version():
    version = subprocess.check_output(["ruby", "--disable-gems", "-e", "print RUBY_VERSION"], text=True)
    assert version.startswith("3.1."), "these tests need Ruby 3.1 on PATH"
    return version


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
