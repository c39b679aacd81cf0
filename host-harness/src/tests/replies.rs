use super::{Exchange, Request, Response, SECOND, log, request, start};
use crate::{End, Headers, Message};

const REFUSE: &str = "(call $refuse) (i32.const 0)";
const CALL_OUT: &str = "(call $call_out (i32.const 3)) (i32.const 1)";

#[test]
fn headers_give_their_first_value_and_only_until_they_leave_or_are_logged() {
    let mut exchange = Exchange::begin(&[
        ("request_headers", "(call $show_header (i32.const 0)) (i32.const 0)"),
        ("request_body", "(call $show_header (i32.const 0)) (i32.const 0)"),
        ("log", "(call $show_header (i32.const 0))"),
    ]);
    exchange.data(Request, "", true).unwrap();
    exchange.proxy.close(exchange.stream).unwrap();
    assert_eq!(log(&exchange.proxy), ["first", "2", "first"]);
}

#[test]
fn a_header_map_survives_a_round_trip_and_a_replace_drops_duplicates() {
    let edit = "(drop (call $replace_header (i32.const 0) (i32.const 100) (i32.const 1) (i32.const 100) (i32.const 3)))
        (drop (call $get_pairs (i32.const 0) (i32.const 0) (i32.const 4)))
        (call $set_pairs (i32.const 0) (i32.load (i32.const 0)) (i32.load (i32.const 4)))";
    let mut exchange = Exchange::begin(&[("request_headers", edit)]);
    assert_eq!(exchange.upstream().headers, Headers::from_iter([(":path", "/"), ("a", "abc")]));
}

#[test]
fn a_local_reply_stops_the_request_and_passes_through_the_response_callbacks() {
    let show = "(call $show_buffer (i32.const 1)) (i32.const 0)";
    let mut exchange = Exchange::begin(&[("request_body", REFUSE), ("response_body", show)]);
    exchange.data(Request, "1", true).unwrap();
    exchange.respond(&[]);
    assert_eq!(exchange.client().headers.text(":status"), Some("403"));
    assert_eq!(exchange.client().body, b"abc");
    assert_eq!((exchange.upstream().body.len(), exchange.upstream().end), (0, End::Reset));
    assert_eq!(log(&exchange.proxy), ["abc"]);
}

#[test]
fn a_local_reply_replaces_response_headers_that_have_not_left() {
    let mut exchange = Exchange::begin(&[("response_headers", REFUSE)]);
    exchange.respond(&[]);
    exchange.data(Response, "1", true).unwrap();
    assert_eq!(exchange.client().headers.text(":status"), Some("403"));
    assert_eq!(exchange.client().body, b"abc");
}

#[test]
fn a_late_local_reply_or_a_close_resets_the_stream() {
    for body in [REFUSE, "(call $close (i32.const 1))"] {
        let mut exchange = Exchange::begin(&[("response_body", body)]);
        exchange.respond(&[]);
        exchange.data(Response, "1", true).unwrap();
        assert_eq!((exchange.client().body.len(), exchange.client().end), (0, End::Reset));
    }
}

#[test]
fn a_callout_reply_resumes_its_stream() {
    let answered = "(call $show_header (i32.const 6)) (call $show_buffer (i32.const 4)) (call $resume_request)";
    let mut exchange = Exchange::begin(&[("request_body", CALL_OUT), ("http_call_response", answered)]);
    exchange.data(Request, "1", true).unwrap();
    let callout = exchange.proxy.callouts().remove(0);
    assert_eq!(callout.request.headers.text(":method"), Some("GET"));
    let reply = Message { headers: Headers::from_iter([("a", "header")]), body: "body".into(), ..Message::default() };
    exchange.proxy.answer(&callout, reply).unwrap();
    assert_eq!(log(&exchange.proxy), ["0", "header", "body"]);
    assert_eq!(exchange.upstream().end, End::Complete);
}

#[test]
fn a_callout_outlives_its_stream_and_times_out_at_its_deadline() {
    let answered = "(call $say (local.get 2)) (call $say (call $context (i32.const 2)))";
    let mut exchange = Exchange::begin(&[("request_headers", CALL_OUT), ("http_call_response", answered)]);
    exchange.proxy.close(exchange.stream).unwrap();
    exchange.proxy.advance(SECOND).unwrap();
    assert_eq!(log(&exchange.proxy), ["0"]);
    exchange.proxy.advance(SECOND).unwrap();
    assert_eq!(log(&exchange.proxy), ["0", "1", "2"]);
}

#[test]
fn a_callout_to_an_unknown_cluster_fails_at_once() {
    let exchange = Exchange::begin(&[("request_headers", "(call $call_out (i32.const 2)) (i32.const 0)")]);
    assert_eq!(log(&exchange.proxy), ["2"]);
    assert!(exchange.proxy.callouts().is_empty());
}

#[test]
fn a_trap_is_a_fault_and_that_worker_alone_then_answers_503() {
    let mut proxy = start(&[("request_body", "unreachable")]);
    let stream = request(&mut proxy, 0).unwrap();
    let mut exchange = Exchange { proxy, stream };
    let fault = exchange.data(Request, "1", true).unwrap_err();
    assert!(fault.to_string().starts_with("the module trapped in proxy_on_request_body"));
    for (worker, status) in [(0, Some("503")), (1, None)] {
        exchange.stream = request(&mut exchange.proxy, worker).unwrap();
        assert_eq!(exchange.client().headers.text(":status"), status);
    }
}
