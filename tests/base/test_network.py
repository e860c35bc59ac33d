import os
import ssl
import subprocess

import pytest

from kward_host.base.network import proxy_for
from support.hook_files import endpoint
from support.world import SHELL

DENY = (200, '{"decision": "deny", "message": "From the hook."}')


@pytest.fixture(autouse=True)
def no_proxies(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)


@pytest.mark.parametrize(
    "unused", ["all_proxy=socks5://127.0.0.1:1", "no_proxy=fd00::/8", "no_proxy=[::1]", "https_proxy=odd://:x"]
)
async def test_a_variable_that_is_not_used_breaks_no_request(world, monkeypatch, unused):
    with endpoint(DENY) as proxy:
        monkeypatch.setenv("http_proxy", proxy.url)
        monkeypatch.setenv(*unused.split("="))
        world.config(hooks={SHELL: [{"type": "http", "url": "http://hooks.invalid/"}]})
        assert (await world.emit()).message == "From the hook."


@pytest.mark.parametrize(
    ("url", "exceptions", "is_direct"),
    [
        ("http://a.example.org:81/", "example.org", True),
        ("http://10.1.2.3/", "x, 10.0.0.0/8", True),
        ("http://[fd00::1]/", "fd00::/8", True),
        ("http://localhost/", "", True),
        ("http://a.example.org/", "10.0.0.0/8,other.org", False),
    ],
)
def test_which_urls_skip_the_proxy(monkeypatch, url, exceptions, is_direct):
    monkeypatch.setenv("http_proxy", "proxy:3128")
    monkeypatch.setenv("no_proxy", exceptions)
    assert proxy_for(url) == (None if is_direct else "http://proxy:3128")


@pytest.mark.parametrize("is_trusted", [True, False])
async def test_the_systems_certificates_are_trusted(world, monkeypatch, is_trusted):
    """OpenSSL takes the place of the system's store from SSL_CERT_FILE."""
    key, certificate = world.root / "key.pem", world.root / "certificate.pem"
    subject = ("-subj", "/CN=localhost", "-addext", "subjectAltName=IP:127.0.0.1")
    options = ("-x509", "-newkey", "rsa:2048", "-nodes", "-keyout", key, "-out", certificate, *subject)
    subprocess.run(["openssl", "req", *options], check=True, capture_output=True)
    if is_trusted:
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    with endpoint(DENY, context=context) as server:
        world.config(hooks={SHELL: [{"type": "http", "url": server.url.replace("http:", "https:")}]})
        assert ("From the hook." if is_trusted else "CERTIFICATE_VERIFY_FAILED") in (await world.emit()).message
