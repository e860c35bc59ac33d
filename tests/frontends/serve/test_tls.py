import socket
import ssl
import subprocess

import httpx
import pytest

from support.serving import BEARER, DENY, PYTHON_GUARD, shell_event


@pytest.fixture
def files(world):
    make = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=a -addext subjectAltName=IP:127.0.0.1"
    for name in ("own", "other"):
        subprocess.run(
            [*make.split(), "-out", f"{name}.crt", "-keyout", f"{name}.key"], check=True, capture_output=True
        )


@pytest.mark.parametrize("address", ["0.0.0.0", ""])
def test_plain_http_stays_on_loopback(world, address):
    done = world.cli("serve", "--bind", address, "--port", "0")
    assert done.returncode == 1 and "--certificate" in done.stderr and "--behind-tls-proxy" in done.stderr


def test_behind_a_proxy_it_may_leave_loopback(serve):
    assert serve("--bind", "0.0.0.0", "--behind-tls-proxy").url.startswith("http://0.0.0.0:")


def test_with_a_certificate_it_speaks_https_and_outlives_callers_that_do_not(world, serve, files):
    world.python(PYTHON_GUARD)
    url = serve("--bind", "0.0.0.0", "--certificate", "own.crt", "--key", "own.key").url.replace("0.0.0.0", "127.0.0.1")
    with pytest.raises(httpx.TransportError):
        httpx.get(url.replace("https", "http") + "health", trust_env=False)
    with socket.create_connection(("127.0.0.1", httpx.URL(url).port)):  # It never begins its handshake.
        options = {"headers": BEARER, "trust_env": False, "verify": ssl.create_default_context(cafile="own.crt")}
        assert httpx.post(url + "hooks/kward", json=shell_event("rm x"), **options).json() == DENY


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--certificate gone.crt", "gone.crt does not exist"),
        ("--certificate own.crt", "its own private key"),
        ("--certificate own.crt --key other.key", "mismatch"),
        ("--key own.key", "needs --certificate"),
    ],
)
def test_a_certificate_that_cannot_be_used_is_named(world, files, words, cause):
    done = world.cli("serve", "--port", "0", *words.split())
    assert done.returncode == 1 and cause in done.stderr
