//! Tells from a request's head what to do with it.

mod hosts;
mod path;

use std::borrow::Cow;

use self::path::normalise;
use crate::{Dialect, Fault, Head, Settings};

/// How the path of a request with a body ends.
const ENDINGS: &[(&str, Dialect, Fit)] = &[
    ("/v1/messages", Dialect::Anthropic, Fit::Certain),
    ("/chat/completions", Dialect::OpenaiChat, Fit::Certain),
    ("/v1/responses", Dialect::OpenaiResponses, Fit::Certain),
    ("/codex/responses", Dialect::OpenaiResponses, Fit::Certain),
    ("/responses", Dialect::OpenaiResponses, Fit::Likely),
    ("/responses/compact", Dialect::OpenaiResponses, Fit::Likely),
    (":generatecontent", Dialect::Gemini, Fit::Certain),
    (":streamgeneratecontent", Dialect::Gemini, Fit::Certain),
    ("/cachedcontents", Dialect::Gemini, Fit::Likely),
    ("/converse-stream", Dialect::BedrockConverse, Fit::Certain),
    ("/converse", Dialect::BedrockConverse, Fit::Likely),
    ("/invoke-with-response-stream", Dialect::BedrockInvoke, Fit::Certain),
    ("/api/chat", Dialect::Ollama, Fit::Likely),
    ("/api/generate", Dialect::Ollama, Fit::Likely),
    ("/mcp", Dialect::Mcp, Fit::Certain),
];

/// What a path holds, and how it ends.
const PAIRS: &[(&str, &str, Dialect)] = &[
    ("/model/", "/invoke", Dialect::BedrockInvoke),
    ("/model/", "/converse", Dialect::BedrockConverse),
    ("/publishers/anthropic/", "rawpredict", Dialect::Anthropic),
    ("/publishers/mistralai/", "rawpredict", Dialect::OpenaiChat),
];

/// What the path of a stored reply holds. `Likely` ones count on guarded hosts alone.
const STORED: &[(&str, Dialect, Fit)] = &[
    ("/v1/responses/", Dialect::OpenaiResponses, Fit::Certain),
    ("/responses/resp_", Dialect::OpenaiResponses, Fit::Certain),
    ("/v1/conversations/conv_", Dialect::OpenaiResponses, Fit::Certain),
    ("/chat/completions/chatcmpl", Dialect::OpenaiChat, Fit::Certain),
    ("/responses/", Dialect::OpenaiResponses, Fit::Likely),
];

/// How the paths of providers' WebSocket APIs end, beside those above.
const SOCKETS: &[&str] = &["/v1/realtime", "bidigeneratecontent"];

pub(crate) enum Route {
    Read(Dialect, Fit),
    /// The stream on which a server of MCP's first transport answers.
    McpAnswers,
    Refuse(Fault),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fit {
    Certain,
    /// Ordinary services look like this too, so what is not JSON is left alone.
    Likely,
    /// On a guarded host, with only a weak sign of MCP. The body must bear that out.
    Unproven,
}

struct Target<'a> {
    method: &'a str,
    host: &'a str,
    path: Cow<'a, str>,
    /// The path has a `..`, so a server may route it elsewhere than `path` says.
    climbs: bool,
    query: &'a [u8],
}

/// `None` for traffic that passes unread.
pub(crate) fn recognise(settings: &Settings, head: Head) -> Option<Route> {
    let target = Target::of(head);
    let guarded = hosts::is_guarded(target.host, &settings.guarded_hosts);
    let route = target.route(settings, head, guarded);
    let tunnel = if target.is("CONNECT") || head.all("upgrade").any(|protocol| !protocol.eq_ignore_ascii_case(b"h2c")) {
        Some("a WebSocket or other tunnel")
    } else {
        head.mentions("content-type", "grpc").then_some("gRPC")
    };
    let what = match (tunnel, route) {
        (None, Some(route)) => return Some(route),
        (Some(tunnel), _) if guarded || target.is_provider_socket(settings) => tunnel,
        (None, None) if guarded && !target.is_harmless() => "an unknown endpoint",
        _ => return None,
    };
    let is_listed = settings.unchecked_routes.iter().any(|route| {
        let rest = target.path.strip_prefix(&*normalise(route.path_prefix.as_bytes()).0);
        target.is_on(route.host.as_deref())
            && !target.climbs
            && rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(['/', ':', '.']))
    });
    let path = target.path.chars().filter(|c| c.is_ascii_alphanumeric() || "/:._-".contains(*c)).take(64).collect();
    (!is_listed).then_some(Route::Refuse(Fault::Unchecked { what, path }))
}

/// The session id in a URL's query, where MCP's first transport puts it.
pub(crate) fn session_in_query(url: &[u8]) -> Option<&[u8]> {
    url.split(|byte| matches!(byte, b'?' | b'&')).skip(1).find_map(|pair| {
        let (name, value) = pair.split_at(pair.iter().position(|&byte| byte == b'=')?);
        (name.eq_ignore_ascii_case(b"sessionid") || name.eq_ignore_ascii_case(b"session_id")).then(|| value.get(1..))?
    })
}

impl<'a> Target<'a> {
    fn of(head: Head<'a>) -> Self {
        let target = head.all(":path").next().unwrap_or_default();
        let (path, query) =
            target.split_at(target.iter().position(|byte| matches!(byte, b'?' | b'#')).unwrap_or(target.len()));
        let (path, climbs) = normalise(path);
        Self { method: head.text(":method"), host: host_name(head.text(":authority")), path, climbs, query }
    }

    fn route(&self, settings: &Settings, head: Head, guarded: bool) -> Option<Route> {
        if self.is_inert() {
            return None;
        }
        let stored = || {
            let found = STORED.iter().find(|(part, _, fit)| self.holds(part) && (guarded || *fit == Fit::Certain));
            found.map(|(_, dialect, _)| (*dialect, Fit::Certain))
        };
        if self.is("GET") {
            let listens = head.mentions("accept", "text/event-stream") && head.all("mcp-session-id").next().is_none();
            let is_mcp =
                || self.path.ends_with("/sse") || self.endpoint(settings).is_some_and(|it| it.0 == Dialect::Mcp);
            let answers = || (listens && is_mcp()).then_some(Route::McpAnswers);
            return stored().map(|(dialect, fit)| Route::Read(dialect, fit)).or_else(answers);
        }
        let opens_conversation = || {
            (guarded && self.path.ends_with("/v1/conversations") && self.host.contains("openai"))
                .then_some((Dialect::OpenaiResponses, Fit::Certain))
        };
        let (dialect, fit) =
            self.endpoint(settings).or_else(stored).or_else(opens_conversation).or_else(|| self.mcp(head, guarded))?;
        match fit {
            Fit::Likely if guarded && dialect == Dialect::Mcp => Some(Route::Read(dialect, Fit::Unproven)),
            _ if guarded => Some(Route::Read(dialect, Fit::Certain)),
            Fit::Likely if head.mentions("content-type", "multipart/") => None,
            fit => Some(Route::Read(dialect, fit)),
        }
    }

    fn endpoint(&self, settings: &Settings) -> Option<(Dialect, Fit)> {
        let added = settings.routes.iter().find(|route| {
            self.is_on(route.host.as_deref()) && self.path.ends_with(&*normalise(route.path_suffix.as_bytes()).0)
        });
        let ending = || ENDINGS.iter().find(|(ending, ..)| self.ends_with(ending)).map(|found| (found.1, found.2));
        let pair = || PAIRS.iter().find(|(part, ending, _)| self.ends_with(ending) && self.holds(part));
        added.map(|route| (route.dialect, Fit::Certain)).or_else(|| Some((pair()?.2, Fit::Certain))).or_else(ending)
    }

    fn mcp(&self, head: Head, guarded: bool) -> Option<(Dialect, Fit)> {
        if head.0.iter().any(|(name, _)| name.starts_with("mcp-")) {
            return Some((Dialect::Mcp, if guarded { Fit::Likely } else { Fit::Certain }));
        }
        (self.is("POST")
            && (accepts_both(head) || session_in_query(self.query).is_some())
            && !(guarded && self.is_harmless()))
        .then_some((Dialect::Mcp, Fit::Likely))
    }

    fn is_provider_socket(&self, settings: &Settings) -> bool {
        SOCKETS.iter().any(|ending| self.path.ends_with(ending))
            || matches!(self.endpoint(settings), Some((_, Fit::Certain)))
    }

    fn is_harmless(&self) -> bool {
        self.is_inert() || (!self.climbs && hosts::is_harmless(&self.path, self.is("GET")))
    }

    /// Whether the method can neither carry a call nor fetch one.
    fn is_inert(&self) -> bool {
        self.is("HEAD") || self.is("OPTIONS") || self.is("DELETE")
    }

    /// Every request meets each table, and nearly every entry is ruled out by one byte.
    fn ends_with(&self, ending: &str) -> bool {
        self.path.bytes().next_back() == ending.bytes().next_back() && self.path.ends_with(ending)
    }

    /// `part` starts with a slash. Setting up a general search would take longer than this.
    fn holds(&self, part: &str) -> bool {
        self.path.as_bytes().windows(part.len()).any(|it| it.first() == Some(&b'/') && it == part.as_bytes())
    }

    fn is(&self, method: &str) -> bool {
        self.method.eq_ignore_ascii_case(method)
    }

    fn is_on(&self, host: Option<&str>) -> bool {
        host.is_none_or(|pattern| hosts::matches(host_name(pattern), self.host))
    }
}

fn accepts_both(head: Head) -> bool {
    head.mentions("accept", "application/json") && head.mentions("accept", "text/event-stream")
}

fn host_name(authority: &str) -> &str {
    let colon = authority.bytes().rposition(|byte| matches!(byte, b':' | b']'));
    let parts = colon.and_then(|at| authority.split_at_checked(at)).filter(|(_, port)| port.starts_with(':'));
    parts.map_or(authority, |(host, _)| host).trim_ascii().trim_end_matches('.')
}
