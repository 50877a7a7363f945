"""Lets the gateway start, watch and stop the runner. runner-client.ts is the other side.

It takes no token, because whoever can reach this port can reach the engine beside it, and run any code there.
The path names the runtime, since a pod's address may have been another's a moment ago.
"""

from __future__ import annotations

import json
import socket
import socketserver
import threading
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qsl, urlsplit

from .runner import Runner


def serve(runner: Runner, address: str) -> None:
    base = runner.settings["path"]
    actions = {("GET", base): None, ("POST", f"{base}/start"): runner.start, ("POST", f"{base}/stop"): runner.stop}

    class Handler(BaseHTTPRequestHandler):
        timeout = 30

        def answer(self) -> None:
            url = urlsplit(self.path)
            if (self.command, url.path) not in actions:
                return self.send_error(404)
            if action := actions[self.command, url.path]:
                action()
            query = {name: int(value) for name, value in parse_qsl(url.query) if value.isdecimal()}
            report = runner.report()
            report["output"] = runner.output.read(query.get("from", 0), query.get("limit", 0), bool(query.get("tail")))
            body = json.dumps(report).encode()
            self.send_response(200)
            self.send_header("content-length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        do_GET = do_POST = answer

        def log_message(self, format: str, *args: object) -> None:
            """The gateway asks every few seconds, which would drown the engine's log."""

    # HTTPServer would look up the pod's name, which takes as long as DNS does.
    class Server(socketserver.ThreadingTCPServer):
        address_family = socket.AF_INET6 if ":" in address else socket.AF_INET
        allow_reuse_address = daemon_threads = True

        def handle_error(self, request: object, client_address: object) -> None:
            """A gateway that hangs up asks again."""

    server = Server((address, runner.settings["port"]), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
