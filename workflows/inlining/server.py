"""Serves the inlining endpoint on loopback."""

import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn

from compilers.errors import ToolchainError
from workflows.inlining.endpoint import Adviser, application

HOST = "127.0.0.1"


@contextmanager
def serving(adviser: Adviser, port: int) -> Iterator[int]:
    """Yield the port, which is a free one if 0 was asked for."""
    # Only a socket that names TCP gets asyncio to switch off Nagle's algorithm, which holds each answer for 40 ms.
    with socket.socket(socket.AF_INET, socket.SOCK_STREAM, socket.IPPROTO_TCP) as listener:
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            listener.bind((HOST, port))
            listener.listen()
        except OSError as error:
            raise ToolchainError(
                f"cannot listen on {HOST}:{port}: {error.strerror}. Choose another with --port."
            ) from error
        config = uvicorn.Config(
            application(adviser), log_config=None, log_level="critical", timeout_graceful_shutdown=1
        )
        server = uvicorn.Server(config)
        thread = threading.Thread(target=server.run, args=([listener],))
        chosen = listener.getsockname()[1]
        thread.start()
        try:
            yield chosen
        finally:
            server.should_exit = True
            thread.join()
