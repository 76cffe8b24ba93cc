"""What the benchmarks share: fresh processes, peak memory and servers. Linux only."""

import multiprocessing
import re
import socket
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

import httpx
import psutil

R = TypeVar("R")
PAPER_SIZE = {"users": 68_768, "recipes": 45_630, "interactions": 1_093_845}


def in_new_process(function: Callable[..., R], *arguments: object) -> R:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def peak_gigabytes(process: int | str = "self") -> float:
    """The most resident memory since the process began, or since this was last asked."""
    kilobytes = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{process}/status").read_text())[0]
    Path(f"/proc/{process}/clear_refs").write_text("5")
    return int(kilobytes) * 1024 / 1e9


def data_folder(name: str, work: Path) -> Path:
    """A folder as given. `demo` and `xN`, N times the size of MKCLN's data, are made in `work`."""
    if not re.fullmatch(r"demo|x\d+", name):
        return Path(name)
    if not (work / name).exists():
        in_new_process(_make, name, work / name)
    return work / name


def _make(name: str, folder: Path) -> None:
    import palate
    from palate.data.dataset import write_tables

    if name == "demo":
        write_tables(palate.demo(), folder)
    else:
        sizes = {key: int(name[1:]) * size for key, size in PAPER_SIZE.items()}
        write_tables(palate.simulate(**sizes), folder)


@dataclass(frozen=True)
class Server:
    url: str
    process: psutil.Process

    def cpu_seconds(self) -> float:
        family = [self.process, *self.process.children(recursive=True)]
        return sum(each.cpu_times().user + each.cpu_times().system for each in family)


@contextmanager
def serving(model: Path, *flags: str) -> Iterator[Server]:
    """`palate serve` with an empty database, which the model itself does not come to remember."""
    with TemporaryDirectory(dir=model.parent) as scratch:
        view = Path(scratch) / "model"
        view.mkdir()
        for path in (model / "palate-model.json", *model.glob("version-*")):
            (view / path.name).symlink_to(path.absolute())
        with running("palate", "serve", view, f"--database={scratch}/db", *flags) as server:
            yield server


@contextmanager
def running(*command: object) -> Iterator[Server]:
    """A module that serves HTTP on loopback, once it answers."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    process = psutil.Popen([sys.executable, "-m", *map(str, command), f"--port={port}"])
    url = f"http://127.0.0.1:{port}"
    try:
        with httpx.Client(timeout=None, trust_env=False) as client:
            while process.poll() is None:
                with suppress(httpx.TransportError):
                    client.get(f"{url}/healthz")
                    break
                time.sleep(0.05)
        yield Server(url, process)
    finally:
        process.terminate()
        process.wait()
