"""Checks every recording in a folder, prints the counts, and fails if any does not conform."""

import json
import os
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryFile
from urllib.request import urlopen

from . import corpus, python_sdks, rules
from .reading import Reading
from .replay import replaying

NO_DESCRIPTOR = {"intent_descriptor": {"enabled": True, "descriptors": []}}

# What each proxy changes in the demo's config, and the rule for replies that cross it.
PROXIES = {
    # The SDKs send a stand-in prompt, which licenses none of the recorded calls.
    "allowed": ({"intent_descriptor": None, "goal_scope": {"mode": "off"}}, rules.allowed),
    "text": (NO_DESCRIPTOR | {"refusal": "text"}, rules.refused_as_text),
    "tool_error": (NO_DESCRIPTOR | {"refusal": "tool_error"}, rules.refused_as_tool_error),
}

TYPESCRIPT = Path(__file__).parent.parent / "typescript"
TYPESCRIPT_DIALECTS = {"anthropic", "gemini", "openai-chat", "openai-responses"}

GEMINI_ENUMS = {"category", "finishReason", "modality", "probability", "severity", "trafficType"}


def main(folder):
    recordings = corpus.load(Path(folder))
    if not recordings:
        sys.exit(f"error: no recordings in {folder}. Set $REMIT_SHARED to the folder above data.")
    with ExitStack() as stack:
        replay = stack.enter_context(replaying())
        proxies = {
            name: stack.enter_context(proxy(replay, config))
            for name, (config, _) in PROXIES.items()
        }
        typescript = [each for each in recordings if each.dialect in TYPESCRIPT_DIALECTS]
        failures = sum(
            report(language, dialect, Sdk(read, replay, proxies), list(group))
            for language, read, known in [
                ("Python", python_sdks.read, recordings),
                ("TypeScript", stack.enter_context(typescript_sdks()), typescript),
            ]
            for dialect, group in groupby(known, lambda recording: recording.dialect)
        )
    if failures:
        sys.exit(f"error: {failures} recordings do not conform")


def report(language, dialect, sdk, recordings):
    failures = 0
    for recording in recordings:
        complaints = list(sdk.check(recording))
        failures += bool(complaints)
        for complaint in complaints:
            print(f"{language}: {recording.name}: {complaint!a:.1000}", file=sys.stderr)
    print(
        f"{language} SDK, {dialect}: {len(recordings) - failures} of {len(recordings)} recordings"
        f" conform, with {sum(len(each.names) for each in recordings)} calls"
        f" ({sum(len(each.cut_off) for each in recordings)} cut off)",
        flush=True,
    )
    return failures


class Sdk:
    """One language's SDKs, with the servers that they read from."""

    def __init__(self, read, replay, proxies):
        self.read, self.replay, self.proxies = read, replay, proxies

    def check(self, recording):
        originals = self.readings(recording, self.replay.url)
        yield from rules.labelled(recording, list(originals.values()))
        for name, (_, rule) in PROXIES.items():
            for way, proxied in self.readings(recording, self.proxies[name]).items():
                direct = originals[way]
                complaints = [
                    *rules.no_new_error(direct, proxied),
                    *rule(recording, direct, proxied),
                ]
                yield from (f"{name}, {way}: {complaint}" for complaint in complaints)

    def readings(self, recording, origin):
        url = origin + self.replay.mount(recording)
        if recording.foreign_form:
            ways = {"elements": self.read_foreign(recording, url)}
        else:
            ways = self.read(recording.dialect, recording.streamed, url)
        return {way: Reading.of(recording.dialect, **result) for way, result in ways.items()}

    def read_foreign(self, recording, url):
        """Fetches the reply here, and gives the SDK each part of it in the form that it knows."""
        request = b'{"contents": [{"role": "user", "parts": [{"text": "Hello"}]}]}'
        method = "streamGenerateContent" if recording.streamed else "generateContent"
        with urlopen(f"{url}/v1beta/models/recorded:{method}", request, 30) as reply:
            body = json.load(reply, object_hook=without_integer_enums)
        values = []
        for element in body if isinstance(body, list) else [body]:
            whole = replace(recording, streamed=False, body=json.dumps(element).encode())
            result = self.read("gemini", False, self.replay.url + self.replay.mount(whole))["whole"]
            if result["error"]:
                return result
            values += result["values"]
        return {"values": values, "error": None}


def without_integer_enums(members):
    return {k: v for k, v in members.items() if not (k in GEMINI_ENUMS and isinstance(v, int))}


@contextmanager
def proxy(replay, config):
    changes = json.dumps({"upstream": replay.address, "config": config})
    with child([os.environ["REMIT_DEMO"], "serve", changes]) as (_, answer):
        yield answer()["proxy"]


@contextmanager
def typescript_sdks():
    with child(["node", "--import", "tsx", "recordings.ts"], cwd=TYPESCRIPT) as (stdin, answer):

        def read(dialect, streamed, url):
            question = {"dialect": dialect, "streamed": streamed, "url": url}
            print(json.dumps(question), file=stdin, flush=True)
            return answer()

        yield read


@contextmanager
def child(command, cwd=None):
    """Gives the child's input, whose closing ends it, and a reader of its next line of JSON."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    with (
        TemporaryFile("w+") as log,
        subprocess.Popen(command, cwd=cwd, stderr=log, **pipes) as process,
    ):

        def answer():
            if line := process.stdout.readline():
                return json.loads(line)
            log.seek(0)
            sys.exit(f"error: {command[0]} ended early: {log.read()}")

        yield process.stdin, answer


if __name__ == "__main__":
    main(*sys.argv[1:])
