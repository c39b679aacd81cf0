"""`remit serve`, on a copy of a config and its secrets."""

import json
import os
import shutil
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from rig import fetch, serving, until


@dataclass
class Console:
    """A console that may or may not be running."""

    folder: Path
    port: int
    host: str = "127.0.0.1"

    @classmethod
    def copy(cls, config, folder, port):
        (folder / ".remit").mkdir()
        for name in (
            config.name,
            ".remit/filter-token",
            ".remit/admin-token",
            ".remit/cosigner-key",
        ):
            shutil.copy(config.parent / name, folder / name)
        return cls(folder, port)

    @property
    def url(self):
        return f"http://{self.host}:{self.port}"

    def token(self, name):
        return (self.folder / f".remit/{name}-token").read_text().strip()

    @contextmanager
    def running(self, *flags, **variables):
        command = ["remit", "serve", "--listen", f"{self.host}:{self.port}", *flags]
        with serving(*command, cwd=self.folder, env=os.environ | variables) as process:
            until(lambda: fetch(f"{self.url}/healthz"), "the console", process)
            yield process

    def fetch(self, path):
        bearer = {"authorization": f"Bearer {self.token('admin')}"}
        return fetch(f"{self.url}/api/v1{path}", headers=bearer)

    def get(self, path):
        status, text = self.fetch(path)
        assert status == 200, text
        return json.loads(text)

    def awaits(self, records):
        """Triage's counts, once it has analysed just so many records."""

        def counts():
            counts = self.get("/triage")
            return counts["records"] >= records and not counts["waiting"] and counts

        counts = until(counts, f"{records} records")
        assert counts["records"] == records
        return counts

    def sources(self):
        """The source of each finding's gravest call, by its tool."""
        calls = [it["call"] for it in self.get("/findings")["findings"]]
        return {it["record"]["tool"]: it["source"] for it in calls}
