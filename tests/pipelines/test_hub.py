"""The real Hub client, against a stand-in on loopback that keeps each commit's files in memory."""

import base64
import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlparse

import huggingface_hub
import pytest
import torch

from udiff_pipelines import UDiFFPipeline


class Hub(BaseHTTPRequestHandler):
    def do_POST(self):
        body, commits = self.rfile.read(int(self.headers["Content-Length"])), self.server.commits
        if "/preupload/" in self.path:
            files = json.loads(body)["files"]
            self.reply(
                {"files": [{"path": file["path"], "uploadMode": "regular", "shouldIgnore": False} for file in files]}
            )
        elif "/commit/" in self.path:
            added = [line["value"] for line in map(json.loads, body.splitlines()) if line["key"] == "file"]
            sha = hashlib.sha1(body).hexdigest()
            commits[sha] = commits["main"] = {file["path"]: base64.b64decode(file["content"]) for file in added}
            self.server.head = sha
            self.reply({"commitUrl": f"{self.server.url}/org/name/commit/{sha}", "commitOid": sha})
        else:
            self.reply({"url": f"{self.server.url}/org/name"})

    def do_GET(self):
        parts = unquote(urlparse(self.path).path).split("/")
        place = next((parts.index(word) for word in ("revision", "tree", "resolve") if word in parts), None)
        revision = "main" if place is None else parts[place + 1]
        if "name" not in parts or revision not in self.server.commits:
            return self.reply({}, 404, {"X-Error-Code": "RepoNotFound"})
        files, sha = self.server.commits[revision], self.server.head if revision == "main" else revision
        if "resolve" in parts:
            content = files["/".join(parts[place + 2 :])]
            return self.reply(content, 200, {"X-Repo-Commit": sha, "ETag": hashlib.sha1(content).hexdigest()})
        if "tree" in parts:
            oids = {path: hashlib.sha1(content).hexdigest() for path, content in files.items()}
            return self.reply(
                [{"type": "file", "path": path, "size": len(files[path]), "oid": oids[path]} for path in files]
            )
        return self.reply({"id": "org/name", "sha": sha, "siblings": [{"rfilename": path} for path in files]})

    do_HEAD = do_GET

    def reply(self, content, status=200, headers=None):
        content = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(content), **(headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(content)

    def log_message(self, *args):
        pass


@pytest.fixture
def hub(monkeypatch, tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.url, server.commits = f"http://127.0.0.1:{server.server_port}", {}
        threading.Thread(target=server.serve_forever, daemon=True).start()
        settings = {
            "ENDPOINT": server.url,
            "HUGGINGFACE_CO_URL_TEMPLATE": server.url + "/{repo_id}/resolve/{revision}/{filename}",
            "HF_HUB_CACHE": str(tmp_path / "cache"),
            "HF_HUB_DISABLE_XET": True,
            "HF_HUB_ETAG_TIMEOUT": 10,
            "HF_HUB_OFFLINE": False,
        }
        for name, value in settings.items():
            monkeypatch.setattr(huggingface_hub.constants, name, value)
        monkeypatch.setattr(huggingface_hub.hf_api.api, "endpoint", server.url)
        monkeypatch.setenv("HF_TOKEN", "test")
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        yield server
        server.shutdown()


def test_round_trip_with_revisions_and_offline(tiny_pipeline, hub, tmp_path):
    tiny_pipeline.push_to_hub("org/name")
    first, weights = hub.head, tiny_pipeline.unet.position.clone()
    assert b"Tube, disc" in hub.commits[first]["README.md"]

    with torch.no_grad():
        tiny_pipeline.unet.position += 1
    (tmp_path / "run" / "training").mkdir(parents=True)
    (tmp_path / "run" / "training" / "state.safetensors").write_text("private")
    tiny_pipeline.save_pretrained(tmp_path / "run", push_to_hub=True, repo_id="org/name")
    assert hub.commits["main"].keys() == hub.commits[first].keys()

    assert torch.equal(UDiFFPipeline.from_pretrained("org/name", revision=first).unet.position, weights)
    assert torch.equal(UDiFFPipeline.from_pretrained("org/name").unet.position, weights + 1)
    with pytest.raises(FileNotFoundError, match="org/other"):
        UDiFFPipeline.from_pretrained("org/other")
    hub.shutdown()
    hub.server_close()
    assert torch.equal(UDiFFPipeline.from_pretrained("org/name").unet.position, weights + 1)
