"""A download works wherever pip does."""

import shutil
import socket
import ssl
import subprocess

import pytest

import trisim.studies.fetch as downloader
from file_server import forget_pip_settings, serve
from trisim.core.errors import InputError
from trisim.studies.archives import sha256_of
from trisim.studies.fetch import fetch
from trisim.studies.settings import Source

ARCHIVE = "my_data-1.0.tar.gz"
PIP_LISTING = downloader._pip_listing


@pytest.fixture
def site(tmp_path, monkeypatch):
    forget_pip_settings(monkeypatch)
    monkeypatch.setattr(downloader, "_pip_listing", lambda: "")  # starting pip is slow
    (site := tmp_path / "site").mkdir()
    for name in ARCHIVE, "busy-once", "cut-once", "cut-short":
        (site / name).write_text("the data")
    (site / "my_data-1.0-py3-none-any.whl").write_text("something else")
    (site / "simple/my-data").mkdir(parents=True)
    (site / "simple/my-data/index.html").write_text(
        f'<a href="../../my_data-0.9.tar.gz#sha256={"0" * 64}">my_data-0.9.tar.gz</a>'
        f'<a href="../../{ARCHIVE}#sha256={sha256_of(site / ARCHIVE)}">{ARCHIVE}</a>'
    )
    return site


def fetched(site, url=None, copies=(), **source):
    place = {"url": url} if url else {"package": "My.Data==1.0"}
    out = site.parent / "downloads/out"
    fetch(Source(**place | {"sha256": sha256_of(site / ARCHIVE)} | source), out, list(copies))
    return out.read_text()


@pytest.mark.parametrize("name", [ARCHIVE, "busy-once", "cut-once"])
def test_a_url_is_downloaded_despite_a_passing_fault(site, name):
    with serve(site) as address:
        assert fetched(site, f"{address}/{name}") == "the data"


@pytest.mark.parametrize(
    "settings",
    [
        "PIP_INDEX_URL={web}/simple",
        "UV_DEFAULT_INDEX={web}/simple",
        "PIP_INDEX_URL={uri}/simple",
        "PIP_INDEX_URL={web}/absent PIP_EXTRA_INDEX_URL={uri}/simple/",
        "PIP_NO_INDEX=1 PIP_FIND_LINKS={path}",
        "PIP_NO_INDEX=1 PIP_FIND_LINKS={web}/",
    ],
)
def test_a_package_is_found_where_pip_looks(site, monkeypatch, settings):
    with serve(site) as address:
        for setting in settings.split():
            name, value = setting.split("=")
            monkeypatch.setenv(name, value.format(web=address, uri=site.as_uri(), path=site))
        assert fetched(site) == "the data"
        with pytest.raises(InputError, match="lists no file with that checksum"):
            fetched(site, sha256="1" * 64)
        with pytest.raises(InputError, match="cannot download absent==1"):
            fetched(site, package="absent==1")


def test_the_proxy_in_pips_own_file_is_used(site, tmp_path, monkeypatch):
    monkeypatch.setattr(downloader, "_pip_listing", PIP_LISTING)
    with serve(site) as proxy, socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        (tmp_path / "pip.conf").write_text(f"[global]\nproxy = {proxy}\nretries = 0\n")
        monkeypatch.setenv("PIP_CONFIG_FILE", str(tmp_path / "pip.conf"))
        assert fetched(site, f"http://127.0.0.1:{closed.getsockname()[1]}/{ARCHIVE}") == "the data"


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl")
@pytest.mark.filterwarnings("ignore:Unverified HTTPS")
@pytest.mark.parametrize("variable", ["PIP_CERT", "PIP_TRUSTED_HOST"])
def test_a_private_certificate_is_trusted_only_if_pip_trusts_it(site, monkeypatch, variable):
    command = """openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test
        -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out cert.pem"""
    subprocess.run(command.split(), cwd=site, check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(site / "cert.pem", site / "key.pem")
    monkeypatch.setenv("PIP_RETRIES", "0")
    with serve(site, tls) as address:
        monkeypatch.setenv("PIP_INDEX_URL", f"{address}/simple")
        with pytest.raises(InputError, match="CERTIFICATE_VERIFY_FAILED"):
            fetched(site)
        monkeypatch.setenv(variable, str(site / "cert.pem") if "CERT" in variable else "127.0.0.1")
        assert fetched(site) == "the data"


@pytest.mark.parametrize(
    ("name", "cause"),
    [("absent", "404"), ("cut-short", "IncompleteRead"), (ARCHIVE, "arrived has")],
)
def test_a_failed_download_is_explained_and_leaves_nothing(site, name, cause):
    with (
        serve(site) as address,
        pytest.raises(InputError, match=f"(?s){name}.*{cause}.*local_copies") as error,
    ):
        fetched(site, f"{address.replace('://', '://me:secret@')}/{name}", sha256="0" * 64)
    assert "secret" not in str(error.value)
    assert not list((site.parent / "downloads").iterdir())


def test_a_local_copy_is_found_under_any_name(site):
    with serve(site) as address:
        assert fetched(site, f"{address}/absent", copies=[site]) == "the data"
