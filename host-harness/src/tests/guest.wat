;; What every test guest starts with: imports, constants, and short forms of the host calls.
(import "env" "proxy_log" (func $log (param i32 i32 i32) (result i32)))
(import "env" "proxy_get_buffer_bytes" (func $get_buffer (param i32 i32 i32 i32 i32) (result i32)))
(import "env" "proxy_set_buffer_bytes" (func $set_buffer (param i32 i32 i32 i32 i32) (result i32)))
(import "env" "proxy_get_header_map_value" (func $get_header (param i32 i32 i32 i32 i32) (result i32)))
(import "env" "proxy_replace_header_map_value" (func $replace_header (param i32 i32 i32 i32 i32) (result i32)))
(import "env" "proxy_get_header_map_pairs" (func $get_pairs (param i32 i32 i32) (result i32)))
(import "env" "proxy_set_header_map_pairs" (func $set_pairs (param i32 i32 i32) (result i32)))
(import "env" "proxy_continue_stream" (func $continue (param i32) (result i32)))
(import "env" "proxy_close_stream" (func $close (param i32) (result i32)))
(import "env" "proxy_send_local_response" (func $local_response (param i32 i32 i32 i32 i32 i32 i32 i32) (result i32)))
(import "env" "proxy_http_call" (func $http_call (param i32 i32 i32 i32 i32 i32 i32 i32 i32 i32) (result i32)))
(import "env" "proxy_set_effective_context" (func $context (param i32) (result i32)))
(import "env" "proxy_set_tick_period_milliseconds" (func $tick_period (param i32) (result i32)))
(import "env" "proxy_get_current_time_nanoseconds" (func $time (param i32) (result i32)))
(import "env" "proxy_get_shared_data" (func $get_shared (param i32 i32 i32 i32 i32) (result i32)))
(import "env" "proxy_set_shared_data" (func $set_shared (param i32 i32 i32 i32 i32) (result i32)))
(import "env" "proxy_get_property" (func $get_property (param i32 i32 i32 i32) (result i32)))
(import "env" "proxy_set_property" (func $set_property (param i32 i32 i32 i32) (result i32)))
(import "env" "proxy_define_metric" (func $define_metric (param i32 i32 i32 i32) (result i32)))
(import "env" "proxy_increment_metric" (func $increment (param i32 i64) (result i32)))

;; Host calls leave a pointer at 0, a size at 4, and a token, id or CAS at 8.
(memory (export "memory") 1)
(data (i32.const 100) "abcdefghijklmnop")
(data (i32.const 120) "0123456789")
;; The map {":method": "GET", ":path": "/", ":authority": "a"}, 61 bytes.
(data (i32.const 200) "\03\00\00\00" "\07\00\00\00\03\00\00\00" "\05\00\00\00\01\00\00\00" "\0a\00\00\00\01\00\00\00"
  ":method\00GET\00:path\00/\00:authority\00a\00")

(func (export "proxy_abi_version_0_2_1"))
(func (export "proxy_on_memory_allocate") (param i32) (result i32) (i32.const 1024))

;; Logs a status, or any number below ten.
(func $say (param i32)
  (drop (call $log (i32.const 2) (i32.add (i32.const 120) (local.get 0)) (i32.const 1))))

;; Logs what a host call returned, or its status if it failed.
(func $show (param i32)
  (if (local.get 0)
    (then (call $say (local.get 0)))
    (else (drop (call $log (i32.const 2) (i32.load (i32.const 0)) (i32.load (i32.const 4)))))))

(func $show_buffer (param $buffer i32)
  (call $show (call $get_buffer (local.get $buffer) (i32.const 0) (i32.const -1) (i32.const 0) (i32.const 4))))

;; Shows the header "a".
(func $show_header (param $map i32)
  (call $show (call $get_header (local.get $map) (i32.const 100) (i32.const 1) (i32.const 0) (i32.const 4))))

;; Writes the first letters of the alphabet into a body, and logs the status.
(func $write (param $buffer i32) (param $start i32) (param $size i32) (param $letters i32)
  (call $say (call $set_buffer (local.get $buffer) (local.get $start) (local.get $size) (i32.const 100) (local.get $letters))))

;; Replies 403 "abc".
(func $refuse
  (drop (call $local_response (i32.const 403) (i32.const 0) (i32.const 0) (i32.const 100) (i32.const 3)
    (i32.const 0) (i32.const 0) (i32.const -1))))

;; Calls the cluster named by the first letters of the alphabet with a timeout of two seconds, and logs the status.
(func $call_out (param $letters i32)
  (call $say (call $http_call (i32.const 100) (local.get $letters) (i32.const 200) (i32.const 61)
    (i32.const 0) (i32.const 0) (i32.const 0) (i32.const 0) (i32.const 2000) (i32.const 8))))

;; Sets the shared key "a" to "abc", and logs the status.
(func $share (param $cas i32)
  (call $say (call $set_shared (i32.const 100) (i32.const 1) (i32.const 100) (i32.const 3) (local.get $cas))))

(func $enter_stream (drop (call $context (i32.const 2))))
(func $resume_request (call $enter_stream) (drop (call $continue (i32.const 0))))
(func $tick_each_second (result i32) (drop (call $tick_period (i32.const 1000))) (i32.const 1))
