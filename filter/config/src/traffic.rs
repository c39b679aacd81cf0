//! The keys that say how traffic is recognised and bounded.

use remit_protocol::MAX_WAIT_SECONDS;
use remit_wire::{Limits, Settings};

use crate::Error;

/// Each level of a command takes stack, of which the module has a fixed amount.
const MAX_SHELL_NESTING: usize = 64;

pub(crate) fn check(settings: Settings) -> Result<Settings, Error> {
    let Limits { request_bytes, held_call_bytes, held_bytes, json_depth, shell_nesting, approval_wait_seconds } =
        settings.limits;
    let named = [
        ("limits.request_bytes", request_bytes),
        ("limits.held_call_bytes", held_call_bytes),
        ("limits.held_bytes", held_bytes),
        ("limits.json_depth", json_depth),
        ("limits.shell_nesting", shell_nesting),
    ];
    if let Some((place, _)) = named.iter().find(|(_, limit)| *limit == 0) {
        return Err(Error::invalid(place, "0 would refuse every call; leave the key out for its default"));
    }
    if approval_wait_seconds > MAX_WAIT_SECONDS {
        return Err(Error::invalid("limits.approval_wait_seconds", format!("expected at most {MAX_WAIT_SECONDS}")));
    }
    if shell_nesting > MAX_SHELL_NESTING {
        return Err(Error::invalid("limits.shell_nesting", format!("expected at most {MAX_SHELL_NESTING}")));
    }
    for (index, route) in settings.routes.iter().enumerate() {
        check_path(&route.path_suffix, &format!("routes[{index}].path_suffix"), "end of a path, such as /chat")?;
        check_host(route.host.as_deref(), &format!("routes[{index}].host"))?;
    }
    for (index, route) in settings.unchecked_routes.iter().enumerate() {
        let place = format!("unchecked_routes[{index}]");
        check_path(&route.path_prefix, &format!("{place}.path_prefix"), "start of a path, such as /v1/realtime")?;
        check_host(route.host.as_deref(), &format!("{place}.host"))?;
    }
    for (index, host) in settings.guarded_hosts.iter().enumerate() {
        check_host(Some(host), &format!("guarded_hosts[{index}]"))?;
    }
    Ok(settings)
}

fn check_path(path: &str, place: &str, part: &str) -> Result<(), Error> {
    if path.trim().is_empty() || path.contains(['?', '*']) {
        return Err(Error::invalid(place, format!("expected the literal {part}, with no query")));
    }
    Ok(())
}

fn check_host(host: Option<&str>, place: &str) -> Result<(), Error> {
    let is_in_name = |c: char| c.is_ascii_alphanumeric() || ".-_:[]*".contains(c);
    if host
        .map(str::trim)
        .is_some_and(|host| host.is_empty() || !host.chars().all(is_in_name) || host.matches('*').count() > 1)
    {
        return Err(Error::invalid(place, "expected one host name with at most one *, such as *.llm.example.com"));
    }
    Ok(())
}
