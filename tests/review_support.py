"""`bioembed review` in a process of its own."""

import http.client
import json
import subprocess
from contextlib import closing, contextmanager
from urllib.parse import urlsplit

from support import command


class Served:
    def __init__(self, process):
        self.process, self.address = process, process.stdout.readline().strip()
        assert self.address.startswith("http://127.0.0.1:"), process.stderr.read()
        parts = urlsplit(self.address)
        self.port, self.token = parts.port, parts.query.removeprefix("token=")

    def ask(self, path, body=None, **headers):
        """The status and the content. A path with no leading slash is a route of the page's."""
        path = path if path.startswith("/") else f"/{self.token}/api/{path}"
        body = json.dumps(body) if isinstance(body, dict) else body
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)) as server:
            server.request("GET" if body is None else "POST", path, body, headers)
            answer = server.getresponse()
            content = answer.read()
        is_json = answer.getheader("Content-Type") == "application/json"
        return answer.status, json.loads(content) if is_json else content


@contextmanager
def served(folder):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command("review", folder, "--no-browser"), **pipes) as process:
        try:
            yield Served(process)
        finally:
            process.kill()
