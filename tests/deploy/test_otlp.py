"""The console takes OTLP from Google's gRPC and from plain HTTP, as a collector sends it."""

import gzip
import json
import select
import socket
import time
import urllib.error
import urllib.request
import uuid
from contextlib import ExitStack, suppress

import grpc
import pytest
from consoles import Console
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import (
    ExportLogsServiceRequest,
    ExportLogsServiceResponse,
)

from rig import free_port, until

PROTOBUF = {"content-type": "application/x-protobuf"}
EXPORT = "/opentelemetry.proto.collector.logs.v1.LogsService/Export"


@pytest.fixture
def console(config, tmp_path):
    console = Console.copy(config, tmp_path, free_port())
    with console.running():
        yield console


def record(tool="write_file"):
    return {
        "time": int(time.time() * 1000),
        "id": uuid.uuid4().hex,
        "via": "mcp",
        "tool": tool,
        "reasons": ["write_under_read_only"],
        "score": 0.85,
        "verb": "deny",
        "stage": "drift",
        "enforced": True,
    }


def value(it):
    """As a collector holds parsed JSON, in which every number is a double."""
    match it:
        case dict():
            return {"kvlist_value": {"values": fields(it)}}
        case list():
            return {"array_value": {"values": [value(item) for item in it]}}
        case bool():
            return {"bool_value": it}
        case str():
            return {"string_value": it}
    return {"double_value": it}


def fields(members):
    return [{"key": key, "value": value(it)} for key, it in members.items()]


def log(body="", **attributes):
    return {"body": value(body), "attributes": fields(attributes)}


def export(*logs, resource=None):
    logs = {
        "resource": {"attributes": fields(resource or {})},
        "scope_logs": [{"log_records": logs}],
    }
    return ExportLogsServiceRequest(resource_logs=[logs]).SerializeToString()


def bearer(console):
    return {"authorization": f"Bearer {console.token('filter')}"}


def post(console, body, headers):
    request = urllib.request.Request(f"{console.url}/v1/logs", body, PROTOBUF | headers)
    try:
        with urllib.request.urlopen(request) as reply:
            return reply.status, reply.read()
    except urllib.error.HTTPError as reply:
        return reply.status, reply.read()


def by_http(console, message):
    headers = bearer(console) | {"content-encoding": "gzip"}
    status, body = post(console, gzip.compress(message), headers)
    assert status == 200, body
    return ExportLogsServiceResponse.FromString(body)


def by_grpc(console, message, headers=None):
    with grpc.insecure_channel(f"127.0.0.1:{console.port}") as channel:
        metadata = list((bearer(console) if headers is None else headers).items())
        call = channel.unary_unary(EXPORT)
        body = call(message, metadata=metadata, compression=grpc.Compression.Gzip, timeout=60)
    return ExportLogsServiceResponse.FromString(body)


@pytest.mark.parametrize("send", [by_http, by_grpc])
def test_finds_the_records_and_the_proxy_wherever_they_stand(console, send):
    message = export(
        log("GET /", decisions=json.dumps([record("attribute")]), proxy="pod-1"),
        log(json.dumps({"decisions": json.dumps([record("line")]), "proxy": "pod-2"})),
        log({"decisions": [record("parsed")], "proxy": "pod-3"}),
        log(f"[warning][wasm] remit decision {json.dumps(record('warning'))}\n", proxy="-"),
        log("an exchange without records", decisions="-"),
        log("another program's line"),
        resource={"node_name": "envoy", "k8s.pod.name": "pod-4"},
    )
    assert not send(console, message).HasField("partial_success")
    assert console.awaits(4)["malformed"] == 0
    sources = {"attribute": "pod-1", "line": "pod-2", "parsed": "pod-3", "warning": "pod-4"}
    assert console.sources() == sources
    send(console, message)
    assert console.awaits(4)["repeated"] == 4


@pytest.mark.parametrize("send", [by_http, by_grpc])
def test_a_bad_record_costs_only_itself(console, send):
    message = export(
        log(decisions=json.dumps([record(), record() | {"verb": "perhaps"}, record()])),
        log(decisions=json.dumps([record()])[:-30]),
        log(decisions=json.dumps([record()]), agent="????"),
    )
    # A header that is not UTF-8.
    partial = send(console, message.replace(b"????", b"\xff\xfe\xfd\xfc")).partial_success
    assert partial.rejected_log_records == 2
    assert "perhaps" in partial.error_message
    assert console.awaits(3)["malformed"] == 2


def test_refuses_with_the_cause(console):
    logs = [log(decisions=json.dumps([record()]), credential=it) for it in ("-", "wrong" * 8)]
    sound, known = export(log(decisions=json.dumps([record()]))), bearer(console)
    packed = {"content-encoding": "gzip"}
    for body, headers, status, cause in [
        (sound, {}, 401, "filter's credential"),
        (export(logs[0]), {}, 401, "filter's credential"),
        (export(logs[1]), {}, 401, "wrong"),
        (sound, {"authorization": f"Bearer {console.token('admin')}"}, 401, "wrong"),
        (b"{}", known | {"content-type": "application/json"}, 415, "encoding: proto"),
        (sound, known | {"content-encoding": "zstd"}, 415, "gzip"),
        (sound, known | packed, 400, "not gzip"),
        (sound[:-9], known, 400, "not an OTLP export"),
        (gzip.compress(bytes(17 << 20)), known | packed, 413, "16 MiB"),
        (gzip.compress(bytes(3 << 20)), packed, 413, "2 MiB"),
    ]:
        answer = post(console, body, headers)
        assert answer[0] == status, answer
        assert cause.encode() in answer[1]
    with pytest.raises(grpc.RpcError) as refusal:
        by_grpc(console, sound, {})
    assert refusal.value.code() == grpc.StatusCode.UNAUTHENTICATED
    assert "filter's credential" in refusal.value.details()
    console.awaits(0)


def test_unfinished_exports_take_bounded_room_and_give_it_back(console):
    head = f"POST /v1/logs HTTP/1.1\r\nhost: console\r\ncontent-length: {2 << 20}\r\n\r\n".encode()
    with ExitStack() as connections:
        stalled = []
        for _ in range(34):
            stalled.append(
                connections.enter_context(socket.create_connection(("127.0.0.1", console.port)))
            )
            with suppress(ConnectionError):
                stalled[-1].sendall(head + bytes((2 << 20) - 1))
        refused, _, _ = select.select(stalled, [], [], 20)
        assert refused[0].recv(12) == b"HTTP/1.1 503"
    message = export(log("x" * (8 << 20), decisions=json.dumps([record()])))
    until(lambda: post(console, message, bearer(console))[0] == 200, "room")
    console.awaits(1)
