"""What every HTTP service has: health routes, and errors in the form of RFC 9457."""

from collections.abc import Callable

from flask import Flask, Response, jsonify
from werkzeug.exceptions import HTTPException


def create_service(name: str, check_ready: Callable[[], object]) -> Flask:
    """`check_ready` raises an HTTP error while the service cannot do its job."""
    app = Flask(name, static_folder=None)
    app.config["PROVIDE_AUTOMATIC_OPTIONS"] = False
    app.register_error_handler(HTTPException, problem)

    @app.get("/_healthz")
    def healthz() -> Response:
        return jsonify(status="ok")

    @app.get("/_readyz")
    def readyz() -> Response:
        check_ready()
        return jsonify(status="ok")

    return app


def problem(error: HTTPException) -> Response:
    response = jsonify(
        type="about:blank", title=error.name, status=error.code, detail=error.description
    )
    response.status_code = error.code or 500
    response.headers.update(error.get_headers())
    response.content_type = "application/problem+json"
    return response
