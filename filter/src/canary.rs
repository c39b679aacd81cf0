//! Refuses the request that `remit doctor` and `remit status` send, in either mode.

use proxy_wasm::hostcalls;
use remit_config::canary::{Answer, HEADER, STATUS};
use remit_wire::{Budget, Exchange, Head};

use crate::{now_ms, root::Plugin};

/// Whether this request is the canary, which then has its answer.
pub fn refuse(plugin: &Plugin, head: Head) -> bool {
    if head.all(HEADER).next().is_none() {
        return false;
    }
    let via = Exchange::open(&plugin.settings, &Budget::default(), head).map(|exchange| exchange.via());
    let answer = Answer::new(&plugin.policy, plugin.digest, plugin.callers.current().as_deref(), via, now_ms());
    let headers = vec![("content-type", "application/json")];
    let _ = hostcalls::send_http_response(STATUS.into(), headers, Some(answer.to_json().as_bytes()));
    true
}
