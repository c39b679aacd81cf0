use super::{Exchange, SECOND, compile, log, request, start, try_start};

#[test]
fn an_import_that_envoy_lacks_is_named() {
    let guest =
        r#"(module (import "wasi_snapshot_preview1" "path_open" (func)) (func (export "proxy_abi_version_0_2_1")))"#;
    let fault = compile(guest).err().unwrap();
    assert!(fault.to_string().starts_with("the module imports wasi_snapshot_preview1.path_open,"));
}

#[test]
fn a_module_of_another_abi_does_not_load() {
    let fault = compile("(module)").err().unwrap();
    assert_eq!(fault.to_string(), "the module does not load: it does not export proxy_abi_version_0_2_1");
}

#[test]
fn a_canary_and_then_each_worker_reads_the_config() {
    let proxy = start(&[("configure", "(call $show_buffer (i32.const 7)) (i32.const 1)")]);
    assert_eq!(log(&proxy), ["config"; 3]);
}

#[test]
fn a_refused_config_stops_the_start() {
    let fault = try_start(&[("configure", "(call $say (i32.const 7)) (i32.const 0)")]).err().unwrap();
    assert_eq!(fault.to_string(), "the module rejected its config: 7");
}

#[test]
fn a_refused_update_leaves_the_old_config() {
    let show = "(call $show_buffer (i32.const 7)) (i32.const 0)";
    let mut proxy = start(&[("configure", "(local.get 1)"), ("request_headers", show)]);
    proxy.configure(b"").unwrap_err();
    request(&mut proxy, 0).unwrap();
    proxy.configure(b"new").unwrap();
    request(&mut proxy, 0).unwrap();
    assert_eq!(log(&proxy), ["config", "new"]);
}

#[test]
fn one_worker_wins_the_creation_of_a_shared_key() {
    let mut proxy = start(&[("request_headers", "(call $share (i32.const -1)) (i32.const 0)")]);
    request(&mut proxy, 0).unwrap();
    request(&mut proxy, 1).unwrap();
    assert_eq!(log(&proxy), ["0", "8"]);
    assert_eq!(proxy.shared_data()[b"a".as_slice()], b"abc");
}

#[test]
fn a_cas_works_once_unless_the_race_is_lost_and_zero_always_works() {
    let update = "(call $share (i32.const 0))
        (drop (call $get_shared (i32.const 100) (i32.const 1) (i32.const 0) (i32.const 4) (i32.const 8)))
        (call $share (i32.load (i32.const 8))) (call $share (i32.load (i32.const 8))) (i32.const 0)";
    let mut proxy = start(&[("request_headers", update)]);
    request(&mut proxy, 0).unwrap();
    proxy.lose_races(1);
    request(&mut proxy, 0).unwrap();
    assert_eq!(log(&proxy), ["0", "0", "8", "0", "8", "8"]);
}

#[test]
fn properties_are_read_by_path_and_written_to_filter_state() {
    let properties = "(call $show (call $get_property (i32.const 100) (i32.const 1) (i32.const 0) (i32.const 4)))
        (call $show (call $get_property (i32.const 100) (i32.const 2) (i32.const 0) (i32.const 4)))
        (drop (call $set_property (i32.const 100) (i32.const 2) (i32.const 120) (i32.const 3)))";
    let mut exchange = Exchange::begin(&[("log", properties)]);
    assert_eq!(exchange.proxy.close(exchange.stream).unwrap()["wasm.ab"], b"012");
    assert_eq!(log(&exchange.proxy), ["node", "1"]);
}

#[test]
fn workers_add_to_one_counter_but_not_zero() {
    let count = "(drop (call $define_metric (i32.const 0) (i32.const 100) (i32.const 3) (i32.const 8)))
        (call $say (call $increment (i32.load (i32.const 8)) (i64.const 0)))
        (call $increment (i32.load (i32.const 8)) (i64.const 5))";
    let mut proxy = start(&[("request_headers", count)]);
    request(&mut proxy, 0).unwrap();
    request(&mut proxy, 1).unwrap();
    assert_eq!(proxy.metrics()["abc"], 10);
    assert_eq!(log(&proxy), ["2", "2"]);
}

#[test]
fn each_tick_sees_its_own_time_on_each_worker() {
    let say_seconds = "(drop (call $time (i32.const 8)))
        (call $say (i32.wrap_i64 (i64.div_u (i64.load (i32.const 8)) (i64.const 1000000000))))";
    let mut proxy = start(&[("configure", "(call $tick_each_second)"), ("tick", say_seconds)]);
    proxy.advance(SECOND * 5 / 2).unwrap();
    assert_eq!(log(&proxy), ["2", "2", "3", "3"]);
}
