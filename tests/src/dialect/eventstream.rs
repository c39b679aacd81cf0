//! AWS's binary event stream.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail, ensure};

use super::Event;

/// The name under which [`read`] gives an exception.
pub(super) const EXCEPTION: &str = "exception";

const STRING: u8 = 7;
/// Two lengths and their checksum.
const PRELUDE: usize = 12;
const CHECKSUM: usize = 4;

/// SDKs skip any other event, and raise any other exception without its type.
const EVENTS: [&str; 7] =
    ["chunk", "messageStart", "contentBlockStart", "contentBlockDelta", "contentBlockStop", "messageStop", "metadata"];
const EXCEPTIONS: [&str; 3] = ["validationException", "modelStreamErrorException", "internalServerException"];

pub(super) fn write(name: &str, payload: &str) -> Vec<u8> {
    let mut headers = Vec::new();
    for (key, value) in [(":event-type", name), (":content-type", "application/json"), (":message-type", "event")] {
        let length = (value.len() as u16).to_be_bytes();
        headers.extend([&[key.len() as u8], key.as_bytes(), &[STRING], &length, value.as_bytes()].concat());
    }
    let lengths = [PRELUDE + headers.len() + payload.len() + CHECKSUM, headers.len()];
    let mut frame = lengths.map(|length| (length as u32).to_be_bytes()).concat();
    frame.extend(crc32fast::hash(&frame).to_be_bytes());
    frame.extend([&headers, payload.as_bytes()].concat());
    frame.extend(crc32fast::hash(&frame).to_be_bytes());
    frame
}

pub(super) fn read(mut stream: &[u8]) -> Result<Vec<Event>> {
    let mut events = Vec::new();
    while !stream.is_empty() {
        let mut lengths = checked(stream.get(..PRELUDE).context("the stream ends inside a prelude")?)?;
        let (total, header_bytes) = (number(&mut lengths, 4)?, number(&mut lengths, 4)?);
        let mut payload = checked(take(&mut stream, total)?)?;
        take(&mut payload, PRELUDE)?;
        let headers = headers(take(&mut payload, header_bytes)?)?;
        let (header, payload) = (|name| headers.get(name).copied().context(name), str::from_utf8(payload)?);
        match header(":message-type")? {
            "event" if EVENTS.contains(&header(":event-type")?) => {
                events.push(Event::named(header(":event-type")?, payload));
            }
            "event" => {}
            "exception" if EXCEPTIONS.contains(&header(":exception-type")?) => {
                events.push(Event::named(EXCEPTION, payload));
            }
            _ => bail!("an unknown message: {headers:?}"),
        }
    }
    Ok(events)
}

fn headers(mut bytes: &[u8]) -> Result<BTreeMap<&str, &str>> {
    let mut headers = BTreeMap::new();
    while !bytes.is_empty() {
        let name = string(&mut bytes, 1)?;
        ensure!(take(&mut bytes, 1)? == [STRING], "{name} is not a string");
        ensure!(headers.insert(name, string(&mut bytes, 2)?).is_none(), "{name} is repeated");
    }
    Ok(headers)
}

/// The bytes before a checksum that they match.
fn checked(bytes: &[u8]) -> Result<&[u8]> {
    let (covered, checksum) = bytes.split_last_chunk::<CHECKSUM>().context("no checksum")?;
    ensure!(crc32fast::hash(covered).to_be_bytes() == *checksum, "a checksum does not match");
    Ok(covered)
}

fn string<'a>(bytes: &mut &'a [u8], length_width: usize) -> Result<&'a str> {
    let length = number(bytes, length_width)?;
    Ok(str::from_utf8(take(bytes, length)?)?)
}

fn number(bytes: &mut &[u8], width: usize) -> Result<usize> {
    Ok(take(bytes, width)?.iter().fold(0, |number, byte| number << 8 | usize::from(*byte)))
}

fn take<'a>(bytes: &mut &'a [u8], count: usize) -> Result<&'a [u8]> {
    bytes.split_off(..count).context("a frame is shorter than it says")
}
