"""How a request leaves this machine: through which proxy, and trusting which certificates."""

from __future__ import annotations

import ipaddress
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")


def proxy_for(url: str) -> str | None:
    """Only the variables that bear on this URL count. httpx would build a proxy from each, and fail on an odd one."""
    from urllib.request import getproxies, proxy_bypass

    parts = urlsplit(url)
    host = parts.hostname or ""
    proxies = {} if is_loopback(host) else getproxies()
    for_all = proxies.get("all", "")
    proxy = proxies.get(parts.scheme) or (None if for_all.startswith("socks") else for_all)  # Kward has no SOCKS.
    if not proxy or _is_in_a_range(host, proxies.get("no", "")) or proxy_bypass(parts.netloc.rpartition("@")[2]):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def client_options(proxy: str | None) -> dict[str, Any]:
    """For an httpx client, which by itself trusts only the certificates that it ships."""
    import ssl

    import truststore

    return {"proxy": proxy, "verify": truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT), "trust_env": False}


def _is_in_a_range(host: str, exceptions: str) -> bool:
    """Ruby takes ranges of addresses in `no_proxy`, and Python's own check does not."""
    for exception in exceptions.split(","):
        with suppress(ValueError):
            if ipaddress.ip_address(host) in ipaddress.ip_network(exception.strip(" []"), strict=False):
                return True
    return False
