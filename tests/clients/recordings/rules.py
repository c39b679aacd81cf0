"""What must hold of a reading through Envoy, given the same SDK's reading without it.

Each rule yields its complaints.
"""

MARK = "[remit]"
REFUSED = "remit_refused"


def labelled(recording, readings):
    """Without this, a reader that saw no calls would satisfy every other rule."""
    if recording.raises:
        if not any(reading.error for reading in readings):
            yield "the provider's error was not raised"
    elif not any(names(reading) == recording.names for reading in readings):
        yield f"no way of reading gives {recording.names}: {readings}"


def no_new_error(direct, proxied):
    if proxied.error and proxied.error["kind"] != (direct.error or {}).get("kind"):
        yield f"raised {proxied.error}; without the proxy: {direct.error}"
    if proxied.error and MARK in proxied.error["message"]:
        yield f"the proxy ended the reply: {proxied.error}"


def allowed(recording, direct, proxied):
    if direct.error and not proxied.error and not recording.raises:
        # The proxy repaired a stream that breaks this SDK, so only the labels say what is right.
        if len(proxied.calls) != len(recording.names) - len(recording.cut_off) or not (
            set(names(proxied)) <= set(recording.names)
        ):
            yield f"the repaired stream has {proxied.calls}, not {recording.names}"
        return
    expected = [call for call in direct.calls if call.id not in recording.cut_off]
    if proxied.calls != expected:
        yield f"read {proxied.calls}, not {expected}"
    if not recording.cut_off and proxied.text != direct.text:
        yield f"read the text {proxied.text!r}, not {direct.text!r}"


def refused_as_text(recording, direct, proxied):
    if proxied.calls:
        yield f"still read {proxied.calls}"
    yield from one_refusal_each(recording, direct, proxied, proxied.text.count(MARK))


def refused_as_tool_error(recording, direct, proxied):
    for call in proxied.calls:
        only_reason = isinstance(call.arguments, dict) and list(call.arguments) == ["reason"]
        if call.name != REFUSED or not only_reason or MARK not in call.arguments["reason"]:
            yield f"still read {call}"
    # A call that was cut off may be refused in either form.
    as_text = min(proxied.text.count(MARK), len(recording.cut_off))
    yield from one_refusal_each(recording, direct, proxied, len(proxied.calls) + as_text)


def one_refusal_each(recording, direct, proxied, refusals):
    repaired = direct.error and not proxied.error
    expected = len(recording.names if repaired else direct.calls)
    if refusals != expected:
        yield f"{refusals} refusals for {expected} calls: {proxied}"


def names(reading):
    return [call.name for call in reading.calls]
