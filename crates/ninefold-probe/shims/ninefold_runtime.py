"""Runs a Python handler as Lambda's runtime does, and sends its HTTP requests to the probe."""

from __future__ import annotations

import http.client
import importlib
import importlib.abc
import json
import logging
import os
import socket
import sys
import time
import traceback
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any

import ninefold_reads as reads

HOST = "127.0.0.1"
PORT = int(os.environ["NINEFOLD_PROBE_PORT"])
FORWARDED = os.environ.get("NINEFOLD_PROBE_FORWARDED", "").split(",")
TRACES_READS = "NINEFOLD_PROBE_TRACE_READS" in os.environ


def is_redirected(host: str, port: int | None) -> bool:
    is_local = host in ("localhost", HOST, "::1")
    return not (is_local and (port == PORT or str(port) in FORWARDED))


def redirect_http_client() -> None:
    """Covers urllib, urllib3, requests and botocore. The endpoint speaks no TLS."""
    initialize = http.client.HTTPConnection.__init__

    def redirected(self: Any, *args: Any, **options: Any) -> None:
        def connect() -> None:
            self.sock = socket.create_connection((HOST, PORT))
            if isinstance(self.timeout, (int, float)):
                self.sock.settimeout(self.timeout)
            self.is_verified = True

        initialize(self, *args, **options)
        if is_redirected(self.host, self.port):
            self.connect = connect

    http.client.HTTPConnection.__init__ = redirected  # type: ignore[method-assign]


def redirect_httpx(httpx: Any) -> None:
    def redirected(handle: Callable[..., Any]) -> Callable[..., Any]:
        def send(transport: Any, request: Any) -> Any:
            if is_redirected(request.url.host, request.url.port):
                request.url = request.url.copy_with(scheme="http", host=HOST, port=PORT)
            return handle(transport, request)

        return send

    blocking, awaited = httpx.HTTPTransport, httpx.AsyncHTTPTransport
    blocking.handle_request = redirected(blocking.handle_request)
    awaited.handle_async_request = redirected(awaited.handle_async_request)


class HttpxFinder(importlib.abc.MetaPathFinder):
    """Redirects httpx once the handler imports it, so that no other handler pays for loading it."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name == "httpx" else None
        if spec and spec.loader:
            execute = spec.loader.exec_module

            def execute_and_redirect(module: ModuleType) -> None:
                execute(module)
                redirect_httpx(module)

            spec.loader.exec_module = execute_and_redirect  # type: ignore[method-assign]
        return spec


class Context:
    def __init__(self, headers: http.client.HTTPMessage) -> None:
        self.aws_request_id = headers["Lambda-Runtime-Aws-Request-Id"]
        self.invoked_function_arn = headers["Lambda-Runtime-Invoked-Function-Arn"]
        self.function_name = os.environ["AWS_LAMBDA_FUNCTION_NAME"]
        self.function_version = os.environ["AWS_LAMBDA_FUNCTION_VERSION"]
        self.memory_limit_in_mb = os.environ["AWS_LAMBDA_FUNCTION_MEMORY_SIZE"]
        self.log_group_name = os.environ["AWS_LAMBDA_LOG_GROUP_NAME"]
        self.log_stream_name = os.environ["AWS_LAMBDA_LOG_STREAM_NAME"]
        self.identity = self.client_context = self.tenant_id = None
        self._deadline_ms = int(headers["Lambda-Runtime-Deadline-Ms"])

    def get_remaining_time_in_millis(self) -> int:
        return max(0, self._deadline_ms - int(time.time() * 1000))


def call_api(path: str, body: str | None = None) -> http.client.HTTPResponse:
    connection = http.client.HTTPConnection(HOST, PORT, timeout=None)
    method = "GET" if body is None else "POST"
    connection.request(method, f"/2018-06-01/runtime/{path}", body)
    return connection.getresponse()


def report(path: str, error: Exception, name: str | None = None) -> None:
    traceback.print_exception(type(error), error, error.__traceback__)
    body = {"errorType": name or type(error).__name__, "errorMessage": str(error)}
    call_api(path, json.dumps(body))


def load(spec: dict[str, Any]) -> Any:
    file = Path(spec["file"])
    folders = [Path(folder) for folder in spec["path"]]
    home = next((it for it in folders if it in file.parents), file.parent)
    sys.path[:1] = dict.fromkeys(map(str, [*folders, home]))
    parts = file.relative_to(home).with_suffix("").parts
    module = ".".join(part for part in parts if part != "__init__")
    return getattr(importlib.import_module(module), spec["export"])


def serializable(value: Any) -> Any:
    """Lambda's runtime also takes the decimals that DynamoDB gives, and bytes."""
    if type(value).__name__ == "Decimal":
        return float(value)
    if isinstance(value, bytes):
        return value.decode()
    raise TypeError(f"Object of type {type(value).__name__} is not JSON serializable")


def invoke(handler: Any, event: Any, context: Context) -> Any:
    if not TRACES_READS:
        return handler(event, context)
    try:
        return handler(reads.trace(event, []), context)
    finally:
        call_api("missed", json.dumps(reads.missed))
        reads.missed.clear()


def main() -> None:
    if TRACES_READS:
        reads.trace_parsing()
    redirect_http_client()
    sys.meta_path.insert(0, HttpxFinder())
    logging.basicConfig()
    try:
        handler = load(json.loads(sys.argv[1]))
    except Exception as error:  # noqa: BLE001
        is_missing = isinstance(error, ImportError)
        report("init/error", error, "Runtime.ImportModuleError" if is_missing else None)
        return
    while True:
        invocation = call_api("invocation/next")
        context = Context(invocation.headers)
        os.environ["_X_AMZN_TRACE_ID"] = invocation.headers["Lambda-Runtime-Trace-Id"]
        path = f"invocation/{context.aws_request_id}"
        try:
            result = invoke(handler, json.load(invocation), context)
            body = json.dumps(result, default=serializable)
        except Exception as error:  # noqa: BLE001
            report(f"{path}/error", error)
        else:
            call_api(f"{path}/response", body)


if __name__ == "__main__":
    main()
