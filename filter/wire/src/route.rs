//! Tells from a request's head which dialect it speaks.

use crate::{Dialect, Head, Settings};

const ENDINGS: &[(&str, Dialect)] =
    &[("/v1/messages", Dialect::Anthropic), ("/chat/completions", Dialect::OpenaiChat), ("/mcp", Dialect::Mcp)];

pub(crate) fn recognise(settings: &Settings, head: Head) -> Option<Dialect> {
    if !head.text(":method").eq_ignore_ascii_case("POST") {
        return None;
    }
    let target = head.all(":path").next().unwrap_or_default();
    let (path, query) = target.split_at(target.iter().position(|byte| b"?#".contains(byte)).unwrap_or(target.len()));
    let path = normalise(path);
    let host = host_name(head.text(":authority"));
    let added = settings.routes.iter().find(|route| {
        route.host.as_ref().is_none_or(|wanted| host_name(wanted.trim()).eq_ignore_ascii_case(host))
            && path.ends_with(&normalise(route.path_suffix.trim().as_bytes()))
    });
    let known = || ENDINGS.iter().find(|(ending, _)| path.ends_with(ending)).map(|(_, dialect)| *dialect);
    added.map(|route| route.dialect).or_else(known).or_else(|| looks_like_mcp(head, query).then_some(Dialect::Mcp))
}

fn looks_like_mcp(head: Head, query: &[u8]) -> bool {
    let names_session = |pair: &[u8]| {
        let name = pair.split(|&byte| byte == b'=').next().unwrap_or_default();
        name.eq_ignore_ascii_case(b"sessionid") || name.eq_ignore_ascii_case(b"session_id")
    };
    head.0.iter().any(|(name, _)| name.starts_with("mcp-"))
        || (head.mentions("accept", "application/json") && head.mentions("accept", "text/event-stream"))
        || query.split(|byte| b"?&".contains(byte)).any(names_session)
}

/// The path as the most forgiving server would route it: decoded, in lower case, without empty or dot segments.
fn normalise(path: &[u8]) -> String {
    let path = percent_encoding::percent_decode(path).decode_utf8_lossy().to_ascii_lowercase();
    let mut normal = String::with_capacity(path.len() + 1);
    for segment in path.split(['/', '\\']) {
        match segment.split(';').next().unwrap_or_default().trim() {
            "" | "." => {}
            ".." => normal.truncate(normal.rfind('/').unwrap_or(0)),
            segment => normal.extend(["/", segment]),
        }
    }
    normal
}

fn host_name(authority: &str) -> &str {
    let host = authority.rsplit_once(':').filter(|(_, port)| !port.contains(']')).map_or(authority, |(host, _)| host);
    host.trim_end_matches('.')
}
