"""Serves a stepper to a browser on this machine. `widgets/src/http.ts` is the other end."""

import base64
import html
import json
import secrets
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Lock
from typing import Any

from traitlets import TraitError

from ..errors import HloVizError
from ..views.bundle import script, stylesheet
from ..views.messages import Traits
from .stepper import Stepper


class StepperServer(ThreadingHTTPServer):
    """The server of `hlo-viz view`.

    Other users and web pages can reach its port, so it answers only at an address that holds a secret.
    """

    def __init__(self, stepper: Stepper, title: str, port: int = 0) -> None:
        self.stepper, self.title, self.path = stepper, title, f"/{secrets.token_urlsafe(24)}"
        # The stepper is made for a kernel, which asks one question at a time.
        self._turn = Lock()
        super().__init__(("127.0.0.1", port), _Handler)
        self.address = f"http://127.0.0.1:{self.server_port}{self.path}"

    def server_close(self) -> None:
        super().server_close()
        self.stepper.close()

    def page(self) -> str:
        with self._turn:
            state = self.stepper.get_state()
        traits = {name: value for name, value in state.items() if name in Traits.__annotations__}
        return (
            f'<!doctype html>\n<html lang="en"><head><meta charset="utf-8">\n'
            f"<title>{html.escape(self.title)} · hlo_viz</title>\n"
            '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
            '<link rel="icon" href="data:,">\n'
            f"<style>{stylesheet()}\nbody {{ margin: 0; }}\n"
            "[data-hlo-viz-page] > .hv { background: var(--hv-paper); }</style></head>\n"
            f'<body><div data-hlo-viz-page data-served="{html.escape(json.dumps(traits))}"></div>\n'
            f'<script type="module">{script()}</script></body></html>\n'
        )

    def reply(self, body: bytes) -> dict[str, Any]:
        """Answers a question. Each brings the traits of its tab, which are what a download draws."""
        try:
            with self._turn:
                kind, arguments = self._take_in(body)
                return {"answer": self.stepper._answer(kind, None, arguments)}
        except HloVizError as error:
            return {"error": str(error)}

    def _take_in(self, body: bytes) -> tuple[str, dict[str, Any]]:
        try:
            match json.loads(body):
                case {"kind": str(kind), "args": dict(arguments), "traits": dict(traits)}:
                    for name in traits.keys() & {"step", "mode", "_shown"}:
                        setattr(self.stepper, name, traits[name])
                    return kind, arguments
        except (ValueError, RecursionError, TraitError) as error:
            raise HloVizError(f"This request can't be read: {error}") from None
        raise HloVizError('This request can\'t be read: it is an object with "kind", "args" and "traits"')


class _Handler(BaseHTTPRequestHandler):
    server: StepperServer

    def do_GET(self) -> None:
        if self._is_allowed():
            self._send("text/html", self.server.page())

    def do_POST(self) -> None:
        if not self._is_allowed():
            return
        length = self.headers.get("Content-Length", "")
        if not length.isdecimal():
            self.send_error(HTTPStatus.LENGTH_REQUIRED)
            return
        try:
            reply = self.server.reply(self.rfile.read(int(length)))
        except Exception as error:
            self._send("application/json", json.dumps({"error": f"hlo_viz has a bug: {error!r}"}))
            raise
        self._send("application/json", json.dumps(reply, default=_as_base64))

    def _is_allowed(self) -> bool:
        is_allowed = secrets.compare_digest(self.path.encode(), self.server.path.encode())
        if not is_allowed:
            self.send_error(HTTPStatus.FORBIDDEN, explain="Open the whole address that hlo-viz view printed")
        return is_allowed

    def _send(self, kind: str, text: str) -> None:
        body = text.encode()
        # The tab may have been closed meanwhile.
        with suppress(ConnectionError):
            self.send_response(HTTPStatus.OK)
            self.send_header("Content-Type", f"{kind}; charset=utf-8")
            self.send_header("Content-Length", str(len(body)))
            self.send_header("Cache-Control", "no-store")
            self.send_header("Referrer-Policy", "no-referrer")
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, format: str, *arguments: Any) -> None:
        """Keeps a line for each request off the terminal."""


def _as_base64(content: bytes) -> str:
    return base64.b64encode(content).decode()
