"""An OpenAI-compatible server on 127.0.0.1, with every fault that a real one can have."""

import asyncio
import contextlib
import html
import json
import multiprocessing
import re
import threading
from http import HTTPStatus

USAGE = {"prompt_tokens": 120, "completion_tokens": 3, "total_tokens": 123}


def query_in(prompt):
    """The query, as the rubric shows it to a model."""
    return html.unescape(re.search(r"^<query>(.*)</query>$", prompt, re.MULTILINE)[1])


def passages_in(prompt):
    """The passages, as the rubric shows them to a model: each on one line."""
    found = re.findall(r'^<passage number="\d+">(.*)</passage>$', prompt, re.MULTILINE)
    return [html.unescape(passage) for passage in found]


class LoopbackServer:
    """Serves chat completions from a thread. Every attribute may be changed while it runs.

    `reply` is the message's content, or a function of the prompt that must not block; a dict
    stands for the whole response. `fault` is None, "hang", "drip", "malformed", "reset" or an HTTP
    status, or a function from the request's number, counted from 1, to one of those. A 401 echoes
    the key. `delay`, in seconds, comes before any answer that is not a fault.
    """

    def __init__(self, reply="3 4", *, fault=None, delay=0.0, record=True):
        self.reply, self.fault, self.delay = reply, fault, delay
        self.requests = []
        self.headers = []
        self.count = 0
        self.connections = 0
        self.unanswered = 0
        """Requests that are being served, and whose client is still there."""
        self._record = record

    def __enter__(self):
        ready = threading.Event()
        self._thread = threading.Thread(target=lambda: asyncio.run(self._run(ready)), daemon=True)
        self._thread.start()
        assert ready.wait(30), "the loopback server did not start"
        return self

    def __exit__(self, *error):
        self._loop.call_soon_threadsafe(self._stop.set)
        self._thread.join()

    @property
    def prompts(self):
        return [_prompt(request) for request in self.requests]

    async def _run(self, ready):
        self._loop, self._stop = asyncio.get_running_loop(), asyncio.Event()
        # asyncio turns Nagle's algorithm off on every connection.
        server = await asyncio.start_server(self._connection, "127.0.0.1", 0, backlog=2048)
        self.url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/v1"
        ready.set()
        await self._stop.wait()
        server.close()

    async def _connection(self, reader, writer):
        self.connections += 1
        gone = (ConnectionError, asyncio.IncompleteReadError, asyncio.CancelledError)
        with contextlib.closing(writer), contextlib.suppress(*gone):
            while True:
                lines = (await reader.readuntil(b"\r\n\r\n")).decode("latin-1").split("\r\n")
                fields = (line.partition(":") for line in lines[1:-2])
                headers = {name.lower(): value.strip() for name, _, value in fields}
                body = await reader.readexactly(int(headers.get("content-length", 0)))
                if not lines[0].startswith("POST /v1/chat/completions"):
                    writer.write(_error(404, "No such route"))
                    continue
                self.unanswered += 1
                try:
                    await self._answer(json.loads(body), headers, reader, writer)
                finally:
                    self.unanswered -= 1

    async def _answer(self, request, headers, reader, writer):
        self.count += 1
        if self._record:
            self.requests.append(request)
            self.headers.append(headers)
        fault = self.fault(self.count) if callable(self.fault) else self.fault
        if fault == "hang":
            await reader.read()
        elif fault == "drip":
            writer.write(_head(200, 1_000_000))
            while not reader.at_eof():
                writer.write(b" ")
                await writer.drain()
                await asyncio.sleep(0.02)
        elif fault == "reset":
            writer.transport.abort()
        elif fault == "malformed":
            writer.write(_response(200, '{"choices": [{"mess'))
        elif fault == 401:
            key = headers.get("authorization", "").removeprefix("Bearer ")
            writer.write(_error(401, f"Incorrect API key provided: {key}"))
        elif fault is not None:
            writer.write(_error(fault, HTTPStatus(fault).phrase))
        else:
            if self.delay:
                await asyncio.sleep(self.delay)
            reply = self.reply(_prompt(request)) if callable(self.reply) else self.reply
            writer.write(_completion(request, reply))


@contextlib.contextmanager
def loopback_process(reply="3 4", *, fault=None, delay=0.0):
    """Serve from another process, and give the URL. Functions must be importable by name."""
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=_serve, args=(theirs, reply, fault, delay), daemon=True)
    process.start()
    theirs.close()
    try:
        yield ours.recv()
    finally:
        process.kill()
        process.join()
        ours.close()


def _serve(pipe, reply, fault, delay):
    with LoopbackServer(reply, fault=fault, delay=delay, record=False) as server:
        pipe.send(server.url)
        pipe.poll(None)


def _prompt(request):
    content = request["messages"][-1]["content"]
    return content if isinstance(content, str) else "".join(part["text"] for part in content)


def _completion(request, reply):
    if isinstance(reply, dict):
        return _response(200, json.dumps(reply))
    common = {"id": "chatcmpl-1", "created": 1, "model": request.get("model")}
    if not request.get("stream"):
        message = {"role": "assistant", "content": reply}
        choices = [{"index": 0, "message": message, "finish_reason": "stop"}]
        whole = {**common, "object": "chat.completion", "choices": choices, "usage": USAGE}
        return _response(200, json.dumps(whole))
    deltas = [{"role": "assistant", "content": word} for word in re.findall(r"\s*\S+", reply or "")]
    chunks = [{"choices": [{"index": 0, "delta": one, "finish_reason": None}]} for one in deltas]
    chunks.append({"choices": [{"index": 0, "delta": {}, "finish_reason": "stop"}]})
    if (request.get("stream_options") or {}).get("include_usage"):
        chunks.append({"choices": [], "usage": USAGE})
    events = [json.dumps({**common, "object": "chat.completion.chunk", **one}) for one in chunks]
    stream = "".join(f"data: {event}\n\n" for event in [*events, "[DONE]"])
    return _response(200, stream, "text/event-stream")


def _error(status, message):
    return _response(status, json.dumps({"error": {"message": message, "code": status}}))


def _response(status, text, kind="application/json"):
    body = text.encode()
    return _head(status, len(body), kind) + body


def _head(status, length, kind="application/json"):
    line = f"HTTP/1.1 {status} {HTTPStatus(status).phrase}"
    return f"{line}\r\nContent-Type: {kind}\r\nContent-Length: {length}\r\n\r\n".encode()
