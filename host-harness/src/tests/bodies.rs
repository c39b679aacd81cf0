use super::{Exchange, Request, Response, SECOND, log};
use crate::{End, Frame, Headers};

const PAUSE: &str = "(i32.const 1)";
const PAUSE_UNTIL_END: &str = "(call $show_buffer (i32.const 0)) (i32.eqz (local.get 2))";
const TICKING: (&str, &str) = ("configure", "(call $tick_each_second)");

/// Replaces the request body by this many letters.
fn write(letters: usize) -> String {
    format!("(call $write (i32.const 0) (i32.const 0) (i32.const 99) (i32.const {letters}))")
}

fn trailers() -> Frame {
    Frame::Trailers(Headers::from_iter([("checksum", "1")]))
}

#[test]
fn a_paused_body_accumulates_until_any_continue() {
    let mut exchange = Exchange::begin(&[("request_body", PAUSE_UNTIL_END)]);
    exchange.data(Request, "12", false).unwrap();
    assert_eq!(exchange.upstream().body, b"");
    exchange.data(Request, "34", true).unwrap();
    assert_eq!(exchange.upstream().body, b"1234");
    assert_eq!(exchange.upstream().end, End::Complete);
    assert_eq!(log(&exchange.proxy), ["12", "1234"]);
}

#[test]
fn a_write_replaces_a_prefix_or_appends_and_nothing_else() {
    for (start, size, status, body) in
        [(0, 2, "0", "abc34"), (0, 0, "0", "abc1234"), (4, 0, "0", "1234abc"), (1, 1, "2", "1234")]
    {
        let write =
            format!("(call $write (i32.const 0) (i32.const {start}) (i32.const {size}) (i32.const 3)) (i32.const 0)");
        let mut exchange = Exchange::begin(&[("request_body", &write)]);
        exchange.data(Request, "1234", true).unwrap();
        assert_eq!(exchange.upstream().body, body.as_bytes());
        assert_eq!(log(&exchange.proxy), [status]);
    }
}

#[test]
fn a_flowing_body_may_grow_past_the_limit() {
    let mut exchange = Exchange::begin(&[("request_body", &(write(16) + "(i32.const 0)"))]);
    exchange.data(Request, "", true).unwrap();
    assert_eq!(exchange.upstream().body, b"abcdefghijklmnop");
}

#[test]
fn a_paused_body_may_grow_to_the_limit_and_one_byte_more_is_a_crash() {
    let hold = |letters| {
        let tick = format!("(call $resume_request) {}", write(letters));
        let mut exchange = Exchange::begin(&[TICKING, ("request_body", PAUSE), ("tick", &tick)]);
        exchange.data(Request, "1", true).unwrap();
        exchange.proxy.advance(SECOND).map(|()| exchange.upstream().body.clone())
    };
    assert_eq!(hold(8).unwrap(), b"abcdefgh");
    assert_eq!(
        hold(9).unwrap_err().to_string(),
        "the module grew a paused body to 9 bytes, past the buffer limit of 8; this crashes Envoy"
    );
}

#[test]
fn pausing_more_than_the_limit_gives_413_or_a_reset() {
    for chunks in [["123456789", ""], ["12345", "6789"]] {
        let mut exchange = Exchange::begin(&[("request_body", PAUSE)]);
        chunks.iter().for_each(|chunk| exchange.data(Request, chunk, false).unwrap());
        assert_eq!(exchange.client().headers.text(":status"), Some("413"));
    }
    let mut exchange = Exchange::begin(&[("response_body", PAUSE)]);
    exchange.respond(&[]);
    exchange.data(Response, "123456789", false).unwrap();
    assert_eq!(exchange.client().end, End::Reset);
}

#[test]
fn a_tick_cannot_write_a_body_that_continued() {
    let mut exchange = Exchange::begin(&[TICKING, ("tick", &format!("(call $enter_stream) {}", write(1)))]);
    exchange.data(Request, "1", false).unwrap();
    exchange.proxy.advance(SECOND).unwrap();
    assert_eq!(log(&exchange.proxy), ["2", "2"], "one tick for each worker");
    assert_eq!(exchange.upstream().body, b"1");
}

#[test]
fn continuing_the_chunk_after_a_mid_stream_resume_is_a_fault() {
    let mut exchange =
        Exchange::begin(&[TICKING, ("request_body", PAUSE_UNTIL_END), ("tick", "(call $resume_request)")]);
    exchange.data(Request, "1", false).unwrap();
    exchange.proxy.advance(SECOND).unwrap();
    assert_eq!(exchange.upstream().body, b"1");
    let fault = exchange.data(Request, "2", true).unwrap_err();
    assert!(fault.to_string().ends_with("Envoy 1.36.4 loses that chunk"));
}

#[test]
fn paused_headers_hold_back_body_callbacks_until_resumed() {
    let mut exchange = Exchange::begin(&[
        TICKING,
        ("request_headers", PAUSE),
        ("request_body", PAUSE_UNTIL_END),
        ("tick", "(call $resume_request)"),
    ]);
    exchange.data(Request, "1", true).unwrap();
    assert!(exchange.upstream().headers.is_empty() && log(&exchange.proxy).is_empty());
    exchange.proxy.advance(SECOND).unwrap();
    assert_eq!(log(&exchange.proxy), ["1"]);
    assert_eq!(exchange.upstream().end, End::Complete);
}

#[test]
fn trailers_release_a_paused_body_unchecked() {
    let mut exchange = Exchange::begin(&[("request_body", PAUSE)]);
    exchange.data(Request, "1", false).unwrap();
    exchange.send(Request, trailers()).unwrap();
    assert_eq!(exchange.upstream().body, b"1");
    assert_eq!(exchange.upstream().trailers.text("checksum"), Some("1"));
}

#[test]
fn a_trailer_callback_can_write_only_a_paused_body() {
    for (action, body) in [(PAUSE, "abc"), ("(i32.const 0)", "1")] {
        let mut exchange =
            Exchange::begin(&[("request_body", action), ("request_trailers", &(write(3) + "(i32.const 0)"))]);
        exchange.data(Request, "1", false).unwrap();
        exchange.send(Request, trailers()).unwrap();
        assert_eq!(exchange.upstream().body, body.as_bytes());
    }
}

#[test]
fn a_stale_content_length_is_a_fault() {
    let grow = "(call $write (i32.const 1) (i32.const 0) (i32.const 0) (i32.const 3)) (i32.const 0)";
    let mut exchange = Exchange::begin(&[("response_body", grow)]);
    exchange.respond(&[("content-length", "1")]);
    let fault = exchange.data(Response, "1", true).unwrap_err();
    assert!(fault.to_string().starts_with("the Response has 4 bytes under a content-length of 1"));
}
