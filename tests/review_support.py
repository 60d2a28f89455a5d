"""The review server, in a thread or as `bioembed review` in a process of its own."""

import http.client
import json
import subprocess
import threading
from contextlib import closing, contextmanager
from urllib.parse import urlsplit

import bioembed
from bioembed.review.server import listening, server_of
from bioembed.review.session import ReviewSession
from support import command


class Served:
    def __init__(self, address, **more):
        parts = urlsplit(address)
        self.address, self.port = address, parts.port
        self.token = parts.query.removeprefix("token=")
        vars(self).update(more)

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
def served(folder, reviewer="Ana"):
    """It answers nothing while a test is inside `held()`, and `stop()` ends it early."""
    project = bioembed.open_project(folder, reviewer=reviewer)
    with listening(0) as listener, closing(ReviewSession(project)) as session:
        server, port = server_of(session, "secret"), listener.getsockname()[1]
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()

        def stop():
            server.should_exit = True
            thread.join()

        try:
            yield Served(
                f"http://127.0.0.1:{port}/?token=secret", held=project.unchanging, stop=stop
            )
        finally:
            stop()
            project.release()


@contextmanager
def served_by_command(folder, *flags):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command("review", folder, "--no-browser", *flags), **pipes) as process:
        try:
            address = process.stdout.readline().strip()
            assert address.startswith("http://127.0.0.1:"), process.stderr.read()
            yield Served(address, process=process)
        finally:
            process.kill()
