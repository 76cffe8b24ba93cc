"""The real programs that tests drive: palate's server, PostgreSQL and browsers."""

import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import pytest

PATIENCE_SECONDS = 90


def find(program, *also_in):
    """A missing program skips its tests, unless PALATE_NO_SKIPS is set."""
    found = shutil.which(program, path=os.pathsep.join([os.environ["PATH"], *map(str, also_in)]))
    if found is None:
        (pytest.fail if os.getenv("PALATE_NO_SKIPS") else pytest.skip)(f"{program} is missing")
    return found


def button(scope, name):
    return scope.get_by_role("button", name=re.compile(f"^{name}")).first


def eventually(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.02)
    return result


class Server(httpx.Client):
    """A client of its own `palate serve` process."""

    def __init__(self, model, *flags):
        self._log = tempfile.NamedTemporaryFile()  # noqa: SIM115
        command = [sys.executable, "-m", "palate", "serve", model, *flags]
        command += [] if "--port" in flags else ["--port", 0]
        self.process = subprocess.Popen(
            list(map(str, command)), stderr=self._log, start_new_session=True
        )
        try:
            self.url = eventually(self._address)
        except BaseException:
            self.kill()
            raise
        # A connection for each request, so that requests spread over the workers.
        limits = httpx.Limits(max_keepalive_connections=0)
        super().__init__(
            base_url=self.url, timeout=PATIENCE_SECONDS, limits=limits, trust_env=False
        )

    def __exit__(self, *error):
        super().__exit__(*error)
        self.process.terminate()
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(PATIENCE_SECONDS)
        self.kill()
        self._log.close()

    @property
    def log(self):
        return Path(self._log.name).read_text()

    def kill(self):
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def ask(self, route, **body):
        response = self.post(f"/v1/{route}", json=body)
        assert response.status_code == 200, response.text
        return response.json()

    def ids(self, route="recommendations", **body):
        return [recipe["recipe_id"] for recipe in self.ask(route, **body)["recipes"]]

    def restrict(self, user, **body):
        self.put(f"/v1/users/{user}/restrictions", json=body).raise_for_status()

    def _address(self):
        assert self.process.poll() is None, self.log
        found = re.search(r"at (http://\S+) ", self.log)
        return found and found[1]


@contextmanager
def postgresql():
    """The URL of a new cluster, which listens on a socket in its own folder."""
    initdb = Path(find("initdb", *Path("/usr/lib/postgresql").glob("*/bin")))
    owner = "postgres" if os.geteuid() == 0 else None  # It refuses to run as root.
    with tempfile.TemporaryDirectory(prefix="palate-") as folder:
        if owner:
            shutil.chown(folder, owner)

        def run(program, *arguments):
            command = [initdb.resolve().with_name(program), "-D", f"{folder}/data", *arguments]
            subprocess.run(command, check=True, user=owner, cwd=folder, stdout=subprocess.DEVNULL)

        run("initdb", "--no-sync", "--auth=trust", "--username=palate", "--encoding=UTF8")
        options = f"-k {folder} -c listen_addresses='' -c fsync=off"
        run("pg_ctl", "start", "--wait", "--log", f"{folder}/log", "-o", options)
        try:
            yield f"postgresql://palate@/postgres?host={folder}"
        finally:
            run("pg_ctl", "stop", "--mode=immediate")
