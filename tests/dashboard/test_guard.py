"""Only loopback is ever listened on: the rules for other addresses are tried with no socket."""

import mimetypes
import socket
from urllib.parse import urlsplit
from urllib.request import ProxyHandler, build_opener

import pytest

from driftlet.dashboard import serving
from driftlet.dashboard.app import create_app
from driftlet.dashboard.server import admission
from driftlet.errors import DriftletError
from support.stocked import add_device


@pytest.mark.parametrize(
    ("host", "status"),
    [
        *((host, 200) for host in ("localhost:9000", "LOCALHOST", "127.0.0.1:8765", "[::1]:8765")),
        *((host, 403) for host in ("other.example", "localhost.other.example", "127.0.0.1.example", "192.0.2.1", "[")),
    ],
)
def test_only_its_own_names_are_answered(client, host, status):
    assert client.get("/", headers={"Host": host}).status_code == status


@pytest.mark.parametrize(
    ("headers", "allowed"),
    [
        ({"Origin": "http://localhost", "Sec-Fetch-Site": "same-origin"}, True),
        ({}, True),
        ({"Origin": "http://other.example"}, False),
        ({"Origin": "http://localhost:3000"}, False),
        ({"Origin": "null"}, False),
        ({"Sec-Fetch-Site": "same-site"}, False),
        ({"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}, False),
    ],
)
def test_only_its_own_pages_change_anything(client, store, headers, allowed):
    add_device(store, "a")
    response = client.post("/devices/a/name", data={"name": "pump"}, headers=headers)
    assert (response.status_code, store.devices.get("a").name) == ((303, "pump") if allowed else (403, "a"))


def test_another_site_may_link_to_it_but_not_embed_it(client):
    for use, status in (("document", 200), ("image", 403), ("iframe", 403)):
        assert client.get("/", headers={"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": use}).status_code == status


@pytest.mark.parametrize("address", ["0.0.0.0", "::", "192.0.2.1"])
def test_off_loopback_every_page_needs_the_token(store, address):
    add_device(store, "a", name="secret pump")
    guard = admission(address, address, None)
    app = create_app(store, guard, 0)
    client = app.test_client()
    values = {"device_id": "a", "episode_id": 1, "question_id": 1, "number": 1, "concept_id": 0, "which": "latent"}
    for rule in app.url_map.iter_rules():
        if rule.endpoint not in ("static", "page_css"):
            path = rule.build(dict.fromkeys(rule.arguments, 1) | values, append_unknown=False)[1]
            response = client.open(path, method="POST" if "POST" in rule.methods else "GET", query_string="token=é")
            assert (response.status_code, "secret" in response.text) == (401, False), rule
    bearer = {"Authorization": f"Bearer {guard.token}"}
    assert client.get("/", headers=bearer | {"Host": "192.0.2.1:8765"}).status_code == 200
    assert client.get("/", headers=bearer | {"Host": "other.example"}).status_code == 403
    assert client.get("/", query_string={"token": guard.token}).location == "/"
    assert "secret pump" in client.get("/").text
    assert guard.token != admission(address, address, None).token


def test_it_serves_on_loopback_and_frees_its_port(store):
    with serving(store, "0") as url, build_opener(ProxyHandler({})).open(url) as response:
        address = urlsplit(url).netloc
        assert (address.startswith("127.0.0.1:"), response.status) == (True, 200)
        with pytest.raises(DriftletError, match="cannot listen"), serving(store, address):
            pass
    socket.create_server(("127.0.0.1", urlsplit(url).port)).close()


@pytest.mark.parametrize(("address", "token"), [("", None), (":0", None), ("70000", None), ("a b", None), ("0", "abc")])
def test_a_bad_address_or_a_short_token_is_refused(store, address, token):
    with pytest.raises(DriftletError), serving(store, address, token):
        pass


def test_files_keep_their_types_whatever_the_windows_registry_says(store):
    kinds = {"live.js": "text/javascript", "dashboard.css": "text/css", "icon.svg": "image/svg+xml"}
    for name in kinds:
        mimetypes.add_type("text/plain", name[name.index(".") :])
    client = create_app(store, admission("localhost", "127.0.0.1", None), 80).test_client()
    assert {name: client.get(f"/static/{name}").mimetype for name in kinds} == kinds
