"""A real browser: the system's Chromium, or else one that is fetched into the user's cache, without root."""

import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock
from playwright.sync_api import sync_playwright

NAMES = ("chromium", "google-chrome", "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome")
ENVIRONMENT = dict(os.environ)  # Before any test moves HOME.
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "kward-host-tests"


def unpack_debians(root, *options):
    """Its package, and those of the libraries that this machine lacks."""
    with tempfile.TemporaryDirectory(dir=root.parent) as scratch:
        for folder in ("lists/partial", "archives/partial"):
            Path(scratch, folder).mkdir(parents=True)
        own = [f"-oDir::State::lists={scratch}/lists", f"-oDir::Cache={scratch}", "-oDebug::NoLocking=1", *options]
        for words in (["update"], ["install", "--download-only", "--no-install-recommends", "chromium-headless-shell"]):
            subprocess.run(["apt-get", "-qq", *own, *words], check=True, env=ENVIRONMENT)
        for package in Path(scratch, "archives").glob("*.deb"):
            subprocess.run(["dpkg-deb", "--extract", package, f"{scratch}/root"], check=True)
        Path(scratch, "root").rename(root)


def find_chromium():
    """The options that launch it."""
    if found := next(filter(None, map(shutil.which, NAMES)), None):
        return {"executable_path": found}
    CACHE.mkdir(parents=True, exist_ok=True)
    with FileLock(CACHE / "chromium.lock"):
        if not (shutil.which("apt-get") and "\nID=debian" in Path("/etc/os-release").read_text()):
            fetch = [sys.executable, "-m", "playwright", "install", "--only-shell", "chromium"]
            subprocess.run(fetch, check=True, env=ENVIRONMENT)
            return {}
        if not (root := CACHE / "chromium").exists():
            unpack_debians(root)
    libraries = ":".join({str(path.parent) for path in root.rglob("lib*.so*")})
    program = root / "usr/lib/chromium/chromium-headless-shell"
    return {"executable_path": program, "env": ENVIRONMENT | {"LD_LIBRARY_PATH": libraries}}


@contextmanager
def launched():
    options = find_chromium()
    with sync_playwright() as playwright, playwright.chromium.launch(**options) as browser:
        yield browser


def sign_in(page, url, token):
    page.goto(url)
    page.get_by_label("Token").fill(token)
    page.keyboard.press("Enter")
