"""What a request must pass before a route sees it, and the headers of every response."""

import asyncio
import secrets
import time
from http import HTTPStatus
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from palate.service.problems import problem
from palate.service.settings import BODY_SECONDS, MOST_BODY_BYTES, Settings, is_loopback
from palate.store.database import waiting_since

_POLICY = (
    b"default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
    b"img-src 'self' https: http:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
_HEADERS = [
    (b"content-security-policy", _POLICY),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"no-referrer"),
]
_UNCACHED, _CACHED = (b"cache-control", b"no-store"), (b"cache-control", b"max-age=1209600")
"""The page's files keep for two weeks, so that it opens in a shop. offline.js renews them."""
_KEYED = ("/v1/", "/metrics")


class Guard:
    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app = app
        self._settings = settings

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                is_page = scope["path"] == "/" or scope["path"].startswith("/page/")
                is_kept = is_page and message["status"] in (HTTPStatus.OK, HTTPStatus.NOT_MODIFIED)
                message["headers"] = [
                    *message["headers"],
                    *_HEADERS,
                    _CACHED if is_kept else _UNCACHED,
                ]
                if message["status"] == HTTPStatus.TEMPORARY_REDIRECT:
                    _make_relative(MutableHeaders(scope=message))
            await send(message)

        waiting_since.set(time.monotonic())
        refusal = self._refusal(scope["path"], Headers(scope=scope))
        await (refusal or self._app)(scope, _limited(receive), send_with_headers)

    def _refusal(self, path: str, headers: Headers) -> ASGIApp | None:
        host, origin = headers.get("host", ""), headers.get("origin")
        if not self._serves(host):
            return problem(400, "This Host is not served. Name it with --allow-host.")
        own_origins = (f"http://{host}", f"https://{host}")
        if origin is not None and origin not in (*own_origins, *self._settings.allowed_origins):
            return problem(403, "This Origin may not call the API. Name it with --allow-origin.")
        if path.startswith(_KEYED) and not self._admits(headers):
            advice = "Send the API key as `Authorization: Bearer KEY`."
            return problem(401, advice, {"WWW-Authenticate": "Bearer"})
        return None

    def _serves(self, host: str) -> bool:
        """Stops DNS rebinding: such a site has neither an allowed host name nor the key."""
        if self._settings.api_key and not self._settings.allowed_hosts:
            return True
        try:
            name = urlsplit(f"//{host}").hostname or ""
        except ValueError:
            return False
        return name in self._settings.allowed_hosts or is_loopback(name)

    def _admits(self, headers: Headers) -> bool:
        if self._settings.api_key is None:
            return True
        scheme, _, key = headers.get("authorization", "").partition(" ")
        matches = secrets.compare_digest(key.encode(), self._settings.api_key.encode())
        return matches and scheme.lower() == "bearer"


def _make_relative(headers: MutableHeaders) -> None:
    """Starlette redirects to http://HOST/PATH, which behind a TLS proxy would leave HTTPS."""
    headers["location"] = urlsplit(headers["location"])._replace(scheme="", netloc="").geturl()


def _limited(receive: Receive) -> Receive:
    """Bytes are counted as they come, as a chunked body states no length."""
    size, is_whole = 0, False

    async def counting() -> Message:
        nonlocal size, is_whole
        try:
            async with asyncio.timeout(None if is_whole else BODY_SECONDS):
                message = await receive()
        except TimeoutError:
            advice = f"The body paused for over {BODY_SECONDS} s. Send it again."
            raise HTTPException(408, advice, {"Connection": "close"}) from None
        size, is_whole = size + len(message.get("body", b"")), not message.get("more_body")
        if size > MOST_BODY_BYTES:
            raise HTTPException(413, f"A body may have at most {MOST_BODY_BYTES:,} bytes.")
        return message

    return counting
