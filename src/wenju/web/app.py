"""The addresses that the page uses, and the checks that keep everyone else out."""

import secrets
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from flask import Flask, Response, abort, redirect, request
from werkzeug.exceptions import HTTPException

from wenju.changes.change import without_fingerprint
from wenju.output.jsontext import json_bytes
from wenju.output.report.building import language_of
from wenju.output.report.render import page
from wenju.runtime import threads
from wenju.runtime.errors import WenjuError
from wenju.web.questions import Question
from wenju.web.session import Session

_MOST_REQUEST_BYTES = 8 << 20  # The largest requests list the ids of the ticked documents.
_WORKBOOK_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",  # The rest of the policy is in the page itself.
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def make_app(session: Session, port: int, token: str, ticket: str) -> Flask:
    """Build the app. Every path starts with `token`, except `ticket`, which redirects there once."""
    app = Flask(__name__, static_folder=None)
    app.config["MAX_CONTENT_LENGTH"] = _MOST_REQUEST_BYTES
    hosts = {name + ("" if port == 80 else f":{port}") for name in ("127.0.0.1", "localhost")}
    tickets, answers = [ticket], _answers(session)

    @app.before_request
    def admit() -> Any:
        host = request.headers.get("Host", "")
        key = request.path[1:].partition("/")[0].encode(errors="replace")
        if host not in hosts or request.headers.get("Origin", f"http://{host}") != f"http://{host}":
            abort(403)
        if tickets and secrets.compare_digest(key, ticket.encode()):
            tickets.clear()
            return redirect(f"/{token}/")
        if not secrets.compare_digest(key, token.encode()):
            abort(403, "open the whole address that wenju serve printed")
        return None

    @app.get(f"/{token}/")
    def front() -> str:
        collection = session.current().explorer.collection
        return page(collection.settings.title, language_of(collection), is_live=True)

    @app.post(f"/{token}/<name>")
    def answer(name: str) -> Response:
        if name not in answers:
            abort(404)
        with threads.use(session.jobs):
            return _json(answers[name](Question.of(request.get_json())))

    @app.get(f"/{token}/workbook.xlsx")
    def workbook() -> Response:
        with tempfile.TemporaryDirectory(prefix="wenju-") as folder:
            path = Path(folder, "workbook.xlsx")
            session.current().result.export(path)
            return Response(path.read_bytes(), mimetype=_WORKBOOK_TYPE)

    @app.errorhandler(WenjuError)
    def refuse(error: WenjuError) -> Response:
        return _json({"error": str(error)}, 400)

    @app.errorhandler(HTTPException)
    def fail(error: HTTPException) -> Response:
        return _json({"error": error.description}, error.code or 500)

    @app.after_request
    def protect(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response

    return app


def _answers(session: Session) -> dict[str, Callable[[Question], Any]]:
    """The function that answers each of the page's requests, by its name."""

    def pile(question: Question) -> dict[str, Any]:
        # The revision is read first. If a change comes meanwhile, the page sees it is behind and asks again.
        revision, result, whole = session.current()
        parent = question.inside is not None and whole.collection.find(question.inside).name
        last_edit = without_fingerprint(result.edits[-1]) if result.edits else False
        return session.explorer(question).pile() | {
            "revision": revision,
            "lastEdit": last_edit,
            "parent": parent,
        }

    return {
        "pile": pile,
        "revision": lambda _: session.current().revision,
        "breakdowns": lambda question: session.explorer(question).breakdowns(),
        "columns": lambda question: session.explorer(question).catalogue.columns(),
        "dots": lambda question: session.explorer(question).dots(),
        "find": lambda question: session.explorer(question).find(question),
        "read": lambda question: session.explorer(question).read(question.id),
        "similar": lambda question: session.explorer(question).similar(question.id),
        "column": lambda question: session.explorer(question).column(question.column),
        "edit": session.edit,
    }


def _json(value: Any, status: int = 200) -> Response:
    return Response(json_bytes(value), status, mimetype="application/json")
