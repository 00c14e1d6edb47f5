"""Which requests are let in. Any page that the user has open can send requests to loopback."""

import contextlib
import hmac
import ipaddress
from dataclasses import dataclass
from urllib.parse import urlsplit

from flask import abort, current_app, redirect, request, url_for
from werkzeug import Response

_COOKIE_SECONDS = 30 * 86_400
_STYLING = ("static", "page_css")
"""Endpoints that the page which asks for the token needs."""
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; form-action 'self'; frame-ancestors 'none'; base-uri 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


@dataclass(frozen=True)
class Guard:
    names: frozenset[str]
    """That a Host header may hold, besides an address. Any other name may have been pointed here by its owner."""
    token: str | None
    local: bool
    """It listens on loopback only."""

    def _is_own(self, host: str) -> bool:
        with contextlib.suppress(ValueError):
            name = urlsplit(f"//{host}").hostname or ""
            return name in self.names or ipaddress.ip_address(name).is_loopback or not self.local
        return False

    def check(self) -> Response | None:
        """Runs before each request."""
        if not self._is_own(request.headers.get("Host", "")):
            abort(403, "The dashboard does not answer to that name. Open the address that the agent printed.")
        origin, site = request.headers.get("Origin"), request.headers.get("Sec-Fetch-Site", "none")
        follows_link = request.method == "GET" and request.headers.get("Sec-Fetch-Dest") == "document"
        if origin not in (None, f"http://{request.host}", f"https://{request.host}") or not (
            site in ("same-origin", "none") or follows_link
        ):
            abort(403, "Another site may not use the dashboard.")
        return self._check_token(self.token) if self.token and request.endpoint not in _STYLING else None

    def _check_token(self, token: str) -> Response | None:
        def fits(given: str | None) -> bool:
            return hmac.compare_digest((given or "").encode(errors="replace"), token.encode())

        cookie = f"{current_app.config['SESSION_COOKIE_NAME']}-token"
        if fits(request.args.get("token") or request.form.get("token")):
            response = redirect(url_for("devices.fleet"), 303)  # the token leaves the address bar
            response.set_cookie(cookie, token, _COOKIE_SECONDS, httponly=True, samesite="Lax")
            return response
        bearer = request.authorization.token if request.authorization else None
        if not (fits(request.cookies.get(cookie)) or fits(bearer)):
            abort(401, "This dashboard needs its token.")
        return None


def add_headers(response: Response) -> Response:
    for name, value in {**_HEADERS, "Cache-Control": "no-store"}.items():
        response.headers.setdefault(name, value)
    return response
