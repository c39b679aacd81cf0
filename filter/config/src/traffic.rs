//! The `limits` and `routes` sections.

use remit_wire::{Limits, Route, Settings};

use crate::Error;

pub(crate) fn compile(limits: Limits, routes: Vec<Route>) -> Result<Settings, Error> {
    let Limits { request_bytes, held_call_bytes, held_bytes, json_depth } = limits;
    let named = [
        ("limits.request_bytes", request_bytes),
        ("limits.held_call_bytes", held_call_bytes),
        ("limits.held_bytes", held_bytes),
        ("limits.json_depth", json_depth),
    ];
    if let Some((place, _)) = named.iter().find(|(_, limit)| *limit == 0) {
        return Err(Error::invalid(place, "0 would refuse every call; leave the key out for its default"));
    }
    for (index, route) in routes.iter().enumerate() {
        if route.path_suffix.trim().is_empty() || route.path_suffix.contains(['?', '*']) {
            let problem = "expected the literal end of a path, such as /chat, with no query";
            return Err(Error::invalid(&format!("routes[{index}].path_suffix"), problem));
        }
        if route.host.as_ref().is_some_and(|host| host.trim().is_empty() || host.contains(['/', '*'])) {
            let problem = "expected one host name, such as llm.example.com; leave the key out for any host";
            return Err(Error::invalid(&format!("routes[{index}].host"), problem));
        }
    }
    Ok(Settings { limits, routes })
}
