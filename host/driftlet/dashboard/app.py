"""The Flask application, made of the features in `pages/`."""

import importlib
import mimetypes
import pkgutil
import secrets
from collections.abc import Iterable

from flask import Flask, flash, render_template, request
from werkzeug import Response
from werkzeug.exceptions import HTTPException

from driftlet.agent.store import Store, StoreError
from driftlet.dashboard import filters, pages
from driftlet.dashboard.feature import Feature, Link, go_back
from driftlet.dashboard.guard import Guard, add_headers
from driftlet.errors import DriftletError
from driftlet.report import STYLE

_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
"""Python takes these from Windows' registry, where editors change them. A browser then refuses the file."""


def _features() -> list[Feature]:
    names = (f"{pages.__name__}.{module.name}" for module in pkgutil.iter_modules(pages.__path__))
    return [importlib.import_module(name).feature for name in names]


def _in_order(links: Iterable[Link | None]) -> list[Link]:
    return sorted(filter(None, links), key=lambda link: link.order)


def _refused(error: HTTPException) -> tuple[str, int]:
    return render_template("error.html", text=error.description, code=error.code), error.code or 500


def _failed(error: DriftletError) -> Response | tuple[str, int]:
    if request.method == "POST" and not isinstance(error, StoreError):
        flash(str(error), "warning")
        return go_back()
    return render_template("error.html", text=str(error)), 503 if isinstance(error, StoreError) else 404


def create_app(store: Store, guard: Guard, port: int) -> Flask:
    for suffix, kind in _TYPES.items():
        mimetypes.add_type(kind, suffix)
    app, features = Flask(__package__), _features()
    app.config.update(
        STORE=store,
        FEATURES=features,
        SECRET_KEY=secrets.token_bytes(),
        SESSION_COOKIE_NAME=f"driftlet-{port}",  # cookies are shared among a host's ports
        SESSION_COOKIE_SAMESITE="Lax",
    )
    app.jinja_env.trim_blocks = app.jinja_env.lstrip_blocks = True
    app.jinja_env.filters.update(filters.ALL)
    app.jinja_env.globals.update(
        menu=_in_order(feature.menu for feature in features),
        device_menu=_in_order(feature.device_menu for feature in features),
    )
    app.before_request(guard.check)
    app.after_request(add_headers)
    app.register_error_handler(HTTPException, _refused)
    app.register_error_handler(DriftletError, _failed)
    app.add_url_rule("/page.css", "page_css", lambda: Response(STYLE, mimetype="text/css"))
    for feature in features:
        if feature.blueprint:
            app.register_blueprint(feature.blueprint)
    return app
