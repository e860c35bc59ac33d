"""Install the packages of plugins' PEP 723 blocks, with uv."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Sequence
from importlib.metadata import Distribution, distributions
from pathlib import Path
from typing import Any

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from kward_host.base.errors import HostError
from kward_host.plugins.dependencies.agreement import Choice, Choices, Limit, agree
from kward_host.plugins.dependencies.declared import DependencyList
from kward_host.plugins.dependencies.fingerprint import Fingerprint
from kward_host.plugins.dependencies.script_block import read_block, toml_lines
from kward_host.plugins.dependencies.store import LibrarySet
from kward_host.plugins.dependencies.uv_script import (
    HOST,
    Package,
    indexes_of,
    locked_packages,
    newest_packages,
    run_uv,
)

_DIRECT = ("vcs", "directory", "archive")  # The keys of a package that comes from no index.


def install_wheels(lists: Sequence[DependencyList], folder: Path) -> LibrarySet:
    """Plugins share the host's process, so a package that the host has stays at its version. Raises HostError."""
    outside_sets = [path for path in sys.path if not Path(path).is_relative_to(folder.parent)]
    hosts = _versions(distributions(path=outside_sets))
    packages: dict[DependencyList, list[Package]] = {}

    def resolve(declared: DependencyList, limits: Sequence[Limit]) -> Choices:
        packages[declared] = _packages(declared, limits, hosts, folder)
        return {each["name"]: Choice(each.get("version", ""), _origin(each)) for each in packages[declared]}

    agree(lists, resolve)
    target = folder / "packages"
    target.mkdir()
    for each in lists:
        _install(each, packages[each], target)
    installed = list(distributions(path=[str(target)]))
    _check_needs_of_host(installed, hosts)
    prints = {each.path: Fingerprint.of(each, _local_sources(each, packages[each])) for each in lists}
    texts = {each.path: each.text or "" for each in lists}
    return LibrarySet(folder, texts, [str(target)], _versions(installed), prints)


def _packages(declared: DependencyList, limits: Sequence[Limit], hosts: dict[str, str], folder: Path) -> list[Package]:
    """Those that the host lacks."""
    requirements, settings = read_block(declared)
    wanted = [each for each in requirements if _is_lacking(each, declared.path, hosts) or _has_source(each, settings)]
    if declared.lock:
        found = locked_packages(declared, settings, folder)
    elif wanted:
        pins = [f"{name}=={version}" for name, version in hosts.items() if name != HOST]
        pins += [f"{name}{'==' if exact else '<='}{version}" for name, version, exact in limits if version]
        found = newest_packages(declared, wanted, settings, pins, folder)
    else:
        found = []
    placed = {canonicalize_name(each.name) for each in requirements if _has_source(each, settings)}
    for each in found:
        name = each["name"]
        if name in hosts and name != HOST:
            if name in placed or any(key in each for key in _DIRECT):
                raise _hosts_own(f"{declared.path} takes {name} from {_origin(each)}", name, hosts)
            _is_lacking(Requirement(f"{name}=={each['version']}"), declared.lock_path, hosts)
    return [each for each in found if each["name"] not in hosts]


def _has_source(requirement: Requirement, settings: dict[str, Any]) -> bool:
    name, sources = canonicalize_name(requirement.name), settings.get("sources")
    named = map(canonicalize_name, sources if isinstance(sources, dict) else ())
    return name != HOST and (bool(requirement.url) or name in named)


def _origin(package: Package) -> str:
    for key in _DIRECT:
        if place := package.get(key):
            parts = (place.get("url") or place.get("path"), place.get("commit-id"), place.get("subdirectory"))
            return " at ".join(filter(None, parts))
    file = _files(package)[0]
    return str(package.get("index") or os.path.dirname(file.get("path") or file["url"])).rstrip("/")


def _files(package: Package) -> list[dict[str, Any]]:
    return [*package.get("wheels", []), *(package[key] for key in ("sdist", *_DIRECT) if key in package)]


def _local_sources(declared: DependencyList, packages: Sequence[Package]) -> list[str]:
    """Those that move with the plugin, since its block does not spell out where they are."""
    paths = [file["path"] for each in packages for file in _files(each) if "path" in file]
    text = declared.text or ""
    relative = {path: os.path.relpath(path, declared.folder) for path in paths if path not in text}
    return [near for near in relative.values() if not near.startswith("..") or (os.path.dirname(near) or near) in text]


def _install(declared: DependencyList, packages: list[Package], target: Path) -> None:
    if not packages:
        return
    settings = read_block(declared)[1]
    lock = target.with_name("pylock.toml")
    lines = toml_lines({"lock-version": "1.0", "created-by": HOST, "packages": packages})
    lock.write_text("\n".join(lines), encoding="utf-8")
    # uv finds an index's credentials by its name.
    named = [each for each in indexes_of(settings) if "name" in each and each["url"].startswith("http")]
    indexes = [f"--index={each['name']}={each['url']}" for each in named]
    try:
        run_uv(["pip", "install", "--target", target, "--requirements", lock, *indexes], target.parent, settings)
    except HostError as error:
        raise HostError(f"For {declared.path}:\n{error}") from None


def _check_needs_of_host(installed: Iterable[Distribution], hosts: dict[str, str]) -> None:
    """uv was told to pass over kward-host."""
    for library in installed:
        for need in map(Requirement, (line for line in library.requires or () if "kward" in line.lower())):
            if canonicalize_name(need.name) == HOST and (need.marker is None or need.marker.evaluate({"extra": ""})):
                _is_lacking(need, f"The library {library.name} {library.version}", hosts)


def _versions(found: Iterable[Distribution]) -> dict[str, str]:
    """Of two with one name, the first is the one that is imported."""
    versions: dict[str, str] = {}
    for each in found:
        if each.metadata.get_all("Name"):
            versions.setdefault(canonicalize_name(each.name), each.version)
    return versions


def _is_lacking(requirement: Requirement, asker: str, hosts: dict[str, str]) -> bool:
    """Raises HostError if the host has it, at a version that does not do."""
    name = canonicalize_name(requirement.name)
    if name not in hosts:
        return True
    if not requirement.specifier.contains(hosts[name], prereleases=True):
        raise _hosts_own(f"{asker} asks for {requirement}", name, hosts)
    return bool(requirement.extras) and name != HOST


def _hosts_own(wish: str, name: str, hosts: dict[str, str]) -> HostError:
    return HostError(
        f"{wish}, but {name} {hosts[name]} is installed with kward-host, in {sys.prefix}, "
        "and plugins share its process. Allow that version, or change it there."
    )
