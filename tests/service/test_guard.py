import pytest

from palate.service.settings import MOST_BODY_BYTES


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:1"}, 200),
        ({"Host": "[::1]"}, 200),
        ({"Host": "localhost.example"}, 400),
        ({"Host": "["}, 400),
        ({"Host": "localhost:1", "Origin": "http://localhost:1"}, 200),
        ({"Host": "localhost:1", "Origin": "http://localhost:2"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_host_and_origin_are_checked(server, headers, status):
    response = server.post("/v1/recommendations", json={}, headers=headers)
    assert response.status_code == status
    assert "script-src 'self'" in response.headers["content-security-policy"]


def test_a_large_body_is_refused_even_in_chunks(server):
    chunks = iter([b" " * MOST_BODY_BYTES, b"{}"])
    headers = {"Content-Type": "application/json"}
    assert server.post("/v1/recommendations", content=chunks, headers=headers).status_code == 413


def test_a_body_must_be_called_json(server):
    assert server.post("/v1/recommendations", content="{}").status_code == 415


def test_the_key_guards_all_but_health_and_the_page(keyed_server, key):
    for path in ("/v1/catalogue", "/metrics"):
        statuses = [
            keyed_server.get(path, headers={"Authorization": given}).status_code
            for given in ("", f"Bearer {key[:-1]}", f"Bearer {key}")
        ]
        assert statuses == [401, 401, 200]
    assert all(keyed_server.get(path).is_success for path in ("/", "/healthz", "/readyz"))
    assert keyed_server.get("/openapi.json").json()["security"] == [{"key": []}]


def test_an_allowed_origin_passes_its_preflight(keyed_server):
    headers = {"Origin": "https://app.example", "Access-Control-Request-Method": "POST"}
    response = keyed_server.options("/v1/feedback", headers=headers)
    assert response.headers["access-control-allow-origin"] == "https://app.example"


@pytest.mark.parametrize(
    ("flags", "named"),
    [
        (["--host", "0.0.0.0"], "PALATE_API_KEY"),
        (["--api-key", "short"], "16"),
        (["--workers", 0], "--workers"),
    ],
)
def test_unsafe_settings_stop_the_server(run, tmp_path, flags, named):
    status, _, err = run("serve", tmp_path / "absent", *flags)
    assert status == 1
    assert named in err


def test_a_port_in_use_is_reported(run, server, demo_folder):
    status, _, err = run("serve", demo_folder, "--port", server.base_url.port)
    assert status == 1
    assert "--port" in err
