"""Which store each plugin and transport gets."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from kward_host.base.errors import HostError
from kward_host.base.extras import lacking
from kward_host.base.home import Home
from kward_host.plugins.services.stores.local import FileStore, MemoryStore
from kward_host.plugins.services.stores.protocol import Store

if TYPE_CHECKING:
    from kward_host.plugins.services.stores.address import Address
    from kward_host.plugins.services.stores.server import Server
    from kward_host.plugins.services.stores.shared import SharedStore


class HostStores:
    """The part of storage that outlives a reload."""

    def __init__(self, home: Home | None, *, copies: bool = False) -> None:
        """With `copies`, plugins get a copy of their values, and nothing is written."""
        self.home = home
        self.copies = copies
        self.memory: dict[str, MemoryStore] = {}
        self._servers: dict[Address, Server] = {}

    def at(self, address: Address | None) -> Stores:
        """Raises HostError if the extra is missing."""
        if address and address not in self._servers:
            if advice := lacking("redis"):
                raise HostError(f"Storage cannot be kept on {address.name}. {advice}")
            from kward_host.plugins.services.stores.server import Server

            self._servers[address] = Server(address)
        return Stores(self, self._servers[address] if address else None)

    def close(self) -> None:
        for server in self._servers.values():
            server.close()


class Stores:
    """One generation's. A `kind` is plugin or transport."""

    def __init__(self, host: HostStores, server: Server | None) -> None:
        self.server = server
        self._host = host
        self._shared: dict[str, SharedStore] = {}

    @property
    def failures(self) -> int:
        """It grows with each call that the server could not serve."""
        return self.server.failures if self.server else 0

    def open(self, kind: str, owner: str) -> Store:
        """Raises HostError for a damaged file. It does not wait for the server, which may be away."""
        if self.server is None:
            return self.open_local(kind, owner)
        from kward_host.plugins.services.stores.shared import SharedStore

        name = f"{kind}/{owner}"
        if name not in self._shared:
            self._shared.setdefault(name, SharedStore(self.server, name, self._file(kind, owner)))
        return self._in_memory(name, self._shared[name]) if self._host.copies else self._shared[name]

    def open_local(self, kind: str, owner: str) -> Store:
        """For values that mean nothing on another machine."""
        file = self._file(kind, owner)
        return file if file and not self._host.copies else self._in_memory(f"{kind}/{owner}", file)

    def carry_over(self) -> Iterator[str]:
        """Give the server what the files hold, before another replica looks for it there. Yields each fault."""
        for store in () if self._host.copies else list(self._shared.values()):
            try:
                if store.carrier and (clashes := store.carrier.carry()):
                    yield store.carrier.describe(clashes)
            except HostError as error:  # It is tried again when the plugin uses its storage.
                yield str(error)

    def clashes(self) -> Iterator[str]:
        """Those that `carry_over` would meet. Raises HostError."""
        for store in self._shared.values():
            if store.carrier and (clashes := store.carrier.clashes_ahead()):
                yield store.carrier.describe(clashes)

    def _file(self, kind: str, owner: str) -> FileStore | None:
        home = self._host.home
        if home is None:
            return None
        return FileStore(home.plugin_state(owner) if kind == "plugin" else home.transport_state(owner))

    def _in_memory(self, name: str, original: Store | None) -> MemoryStore:
        return self._host.memory.setdefault(name, MemoryStore(original.state) if original else MemoryStore())
