"""A loopback upstream that answers any POST under a recording's own prefix with that recording."""

import logging
import socket
from contextlib import contextmanager
from threading import Thread

import uvicorn
from starlette.applications import Starlette
from starlette.responses import Response, StreamingResponse
from starlette.routing import Route

# A prime, so that the cuts fall anywhere in a frame.
CHUNK = 251

# An SDK that fails on a reply hangs up in the middle of it, which asyncio warns of.
logging.getLogger("asyncio").setLevel(logging.ERROR)


class Replay:
    def __init__(self, port):
        self.address = f"127.0.0.1:{port}"
        self.url = f"http://{self.address}"
        self.recordings = []

    def mount(self, recording):
        """Gives the prefix to add to a base URL."""
        self.recordings.append(recording)
        return f"/{len(self.recordings) - 1}"

    async def answer(self, request):
        await request.body()
        recording = self.recordings[request.path_params["number"]]
        headers = {"content-type": recording.content_type} if recording.content_type else {}
        if recording.streamed:
            return StreamingResponse(chunks(recording.body), recording.status, headers)
        return Response(recording.body, recording.status, headers)


async def chunks(body):
    for start in range(0, len(body), CHUNK):
        yield body[start : start + CHUNK]


@contextmanager
def replaying():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        replay = Replay(listener.getsockname()[1])
        app = Starlette(
            routes=[Route("/{number:int}/{rest:path}", replay.answer, methods=["POST"])]
        )
        # Idle connections stay open: closing one would race with Envoy's reuse of it.
        server = uvicorn.Server(uvicorn.Config(app, log_level="error", timeout_keep_alive=3600))
        thread = Thread(target=server.run, args=[[listener]])
        thread.start()
        try:
            yield replay
        finally:
            server.should_exit = True
            thread.join()
