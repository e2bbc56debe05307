"""A stand-in for the W&B service on 127.0.0.1, which records what it is sent."""

import gzip
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class MockWandb:
    """Use it in a `with` block, and give `environment` to the process under test.

    A GraphQL operation named X is answered by the method `on_X(variables)`, if there is one.
    """

    def __init__(self, status=200):
        self.status = status
        self.hangs_on = None  # requests whose path holds this are never answered
        self.closing = threading.Event()
        self.operations = []  # (name, variables)
        self.streams = []  # (path, body) of each file-stream post
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.mock = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        self.environment = {
            "WANDB_BASE_URL": self.url,
            "WANDB_API_KEY": "0" * 40,
            "WANDB_MODE": "online",
            "WANDB_ERROR_REPORTING": "false",
        }

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()

    def history(self):
        files = [body.get("files", {}).get("wandb-history.jsonl") for _, body in self.streams]
        return [json.loads(line) for file in files if file for line in file["content"]]

    def exit_codes(self):
        return [body["exitcode"] for _, body in self.streams if "exitcode" in body]

    def answer(self, path, body):
        if path != "/graphql":
            self.streams.append((path, body))
            return {"exitcode": None, "limits": {}}
        name = body.get("operationName") or re.search(r"(?:query|mutation) (\w*)", body["query"])[1]
        variables = body.get("variables") or {}
        self.operations.append((name, variables))
        return {"data": getattr(self, f"on_{name}", lambda _: {})(variables)}

    def on_Viewer(self, variables):
        viewer = {"id": "1", "entity": "team", "username": "user", "flags": "{}"}
        return {"viewer": viewer | {"teams": {"edges": []}}}

    def on_UpsertBucket(self, variables):
        project = {
            "id": "1",
            "name": variables.get("project"),
            "entity": {"id": "1", "name": "team"},
        }
        bucket = {"id": "1", "name": variables.get("name"), "project": project}
        bucket["displayName"] = variables.get("displayName")
        return {"upsertBucket": {"bucket": bucket, "inserted": True}}

    def on_RunResumeStatus(self, variables):
        rows = self.history()
        bucket = {"id": "1", "name": variables["name"], "config": "{}", "wandbConfig": '{"t": 1}'}
        bucket |= {"historyLineCount": len(rows), "eventsLineCount": 0, "logLineCount": 0}
        bucket |= {"historyTail": json.dumps([json.dumps(row) for row in rows[-1:]])}
        summary = {key: value for row in rows for key, value in row.items()}
        bucket |= {"eventsTail": "[]", "summaryMetrics": json.dumps(summary), "tags": []}
        model = {"id": "1", "name": variables["project"], "entity": {"id": "1", "name": "team"}}
        return {"model": model | {"bucket": bucket if rows else None}}

    def on_CreateRunFiles(self, variables):
        files = [{"name": name, "uploadUrl": f"{self.url}/upload"} for name in variables["files"]]
        return {"createRunFiles": {"runID": "1", "uploadHeaders": [], "files": files}}

    def on_ArtifactType(self, variables):
        return {"project": {"artifact": None}}

    def on_CreateArtifact(self, variables):
        artifact = {"id": "1", "state": "COMMITTED", "artifactSequence": {"latestArtifact": None}}
        return {"createArtifact": {"artifact": artifact}}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        content = self._content()
        if self.headers.get("Content-Encoding") == "gzip":
            content = gzip.decompress(content)
        mock = self.server.mock
        if mock.hangs_on and mock.hangs_on in self.path:
            mock.closing.wait()
            return
        self._reply(mock.answer(self.path, json.loads(content)) if mock.status == 200 else {})

    def do_PUT(self):
        self._content()
        self._reply({})

    def log_message(self, *_):
        pass

    def _content(self):
        return self.rfile.read(int(self.headers.get("Content-Length", 0)))

    def _reply(self, answer):
        content = json.dumps(answer).encode()
        self.send_response(self.server.mock.status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)
