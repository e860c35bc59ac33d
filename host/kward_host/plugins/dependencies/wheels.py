"""Install the packages of plugins' PEP 723 blocks, with pip or uv."""

from __future__ import annotations

import os
import platform
import shutil
import sys
import tomllib
from collections.abc import Iterable, Sequence
from importlib.metadata import Distribution, distributions
from importlib.util import find_spec
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import canonicalize_name

from kward_host.base.errors import HostError
from kward_host.base.spelling import suggest
from kward_host.plugins.dependencies.declared import DependencyList
from kward_host.plugins.dependencies.installers import run_installer
from kward_host.plugins.dependencies.store import LibrarySet

_KEYS = ("dependencies", "requires-python", "tool")


def install_wheels(lists: Sequence[DependencyList], folder: Path) -> LibrarySet:
    """Plugins share the host's process, so a package that the host has stays at its version. Raises HostError."""
    outside_sets = [path for path in sys.path if not Path(path).is_relative_to(folder.parent)]
    hosts = _versions(distributions(path=outside_sets))
    asked = {each.path: _requirements(each) for each in lists}
    wanted = [str(each) for path in asked for each in asked[path] if _is_lacking(each, path, hosts)]
    target = folder / "packages"
    target.mkdir()
    if wanted:
        pins = folder / "installed-with-kward-host.txt"
        pins.write_text("".join(f"{name}=={version}\n" for name, version in hosts.items()))
        argv = [*_installer(), "--target", str(target), "--constraint", pins.name, *wanted]
        who = "\n".join(f"{path} asks for {', '.join(map(str, own))}" for path, own in asked.items() if own)
        run_installer(argv, folder, os.environ, who)
    versions = _versions(distributions(path=[str(target)]))
    return LibrarySet(folder, {each.path: each.text or "" for each in lists}, [str(target)], versions)


def _versions(found: Iterable[Distribution]) -> dict[str, str]:
    """Of two with one name, the first is the one that is imported."""
    versions: dict[str, str] = {}
    for each in found:
        if each.metadata.get_all("Name"):
            versions.setdefault(canonicalize_name(each.name), each.version)
    return versions


def _requirements(declared: DependencyList) -> list[Requirement]:
    lead = f"{declared.path}: its `# /// script` block"
    if declared.text is None:
        raise HostError(f"{lead} must be the only one, start each line with `# `, and end with the line `# ///`.")
    try:
        block = tomllib.loads(declared.text)
        python = SpecifierSet(str(block.get("requires-python", "")))
        listed = block.get("dependencies", [])
        if not isinstance(listed, list) or not all(isinstance(each, str) for each in listed):
            raise HostError(f'{lead} needs a list of texts, as in dependencies = ["rich>=13"].')
        requirements = [Requirement(each) for each in listed]
    except (tomllib.TOMLDecodeError, InvalidRequirement, InvalidSpecifier) as error:
        raise HostError(f"{lead} cannot be read: {error}") from None
    for key in block:
        if key not in _KEYS:
            raise HostError(f"{lead} has the unknown key {key}.{suggest(key, _KEYS)}")
    if not python.contains(platform.python_version(), prereleases=True):
        raise HostError(f"{lead} needs Python {python}, and kward-host runs on {platform.python_version()}.")
    return [each for each in requirements if each.marker is None or each.marker.evaluate()]


def _is_lacking(requirement: Requirement, path: str, hosts: dict[str, str]) -> bool:
    name = canonicalize_name(requirement.name)
    if name not in hosts:
        return True
    if not requirement.specifier.contains(hosts[name], prereleases=True):
        raise HostError(
            f"{path} asks for {requirement}, but {name} {hosts[name]} is installed with kward-host, in {sys.prefix}, "
            "and plugins share its process. Allow that version, or change it there."
        )
    return bool(requirement.extras) and name != "kward-host"


def _installer() -> list[str]:
    pip = ["install", "--no-user", "--no-input", "--disable-pip-version-check", "--no-warn-conflicts"]
    if find_spec("pip"):
        return [sys.executable, "-m", "pip", *pip]
    uv = shutil.which("uv")
    if uv:
        return [uv, "pip", "install", "--python", sys.executable]
    ensurepip = find_spec("ensurepip")  # It holds a pip that runs without being installed.
    if ensurepip and ensurepip.origin:
        wheel = next(Path(ensurepip.origin).parent.glob("_bundled/pip-*.whl"), None)
        if wheel:
            return [sys.executable, str(wheel / "pip"), *pip]
    raise HostError(f"{sys.executable} has no pip, and no uv is on PATH. Install one of them.")
