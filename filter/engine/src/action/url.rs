//! Where a URL leads, under each reading that common clients give it.

use percent_encoding::percent_decode_str;

use super::{Host, Path, Resource, UNKNOWN};

/// Browsers accept any number of slashes after these, even none.
const LENIENT_SCHEMES: &[&str] = &["http", "https", "ws", "wss", "ftp", "file"];

/// Their URLs name a local file.
const FILE_SCHEMES: &[&str] = &["file", "unix"];

/// Whether the text is a URL even where none is expected.
pub fn has_scheme(text: &str) -> bool {
    split_scheme(text).is_some()
}

/// Where a URL or a host word leads. There is at least one resource.
pub fn resources(url: &str) -> Vec<Resource> {
    let url = url.strip_prefix("view-source:").unwrap_or(url);
    let rest = match split_scheme(url) {
        Some((scheme, rest)) if FILE_SCHEMES.iter().any(|it| it.eq_ignore_ascii_case(scheme)) => return file(rest),
        Some((_, rest)) => rest.trim_start_matches(['/', '\\']),
        None => url.strip_prefix("//").unwrap_or(url),
    };
    let authority = rest.split(['/', '?', '#']).next().unwrap_or_default();
    // Browsers end the host at a backslash and other clients read on, so both readings count.
    let (short, tail) = authority.split_once('\\').unwrap_or((authority, ""));
    let scp = !has_scheme(url);
    let mut found: Vec<_> = destination(short, scp).collect();
    if tail.contains(['@', '.', '%']) {
        found.extend(destination(authority, scp));
    }
    // Some tools take several URLs in one string.
    let further = url.split(char::is_whitespace).skip(1).filter(|it| has_scheme(it));
    found.extend(further.flat_map(resources));
    found
}

/// Whether it has a scheme that any client knows.
pub(super) fn is_standard(url: &str) -> bool {
    split_scheme(url).is_some_and(|(scheme, _)| is_lenient(scheme))
}

/// The URLs in a sentence or in code.
pub(super) fn in_prose(text: &str) -> impl Iterator<Item = &str> {
    // Each word is tried whole as well, since a quote or a bracket may be part of a user name.
    let words = text.split_whitespace();
    let whole = words.clone().filter(|it| it.contains('@'));
    let pieces = words.flat_map(|word| word.split(['"', '\'', '`', '(', ')', '<', '>', ',']));
    whole.chain(pieces).map(|it| it.trim_end_matches(['.', ';', '!'])).filter(|it| has_scheme(it))
}

fn is_lenient(scheme: &str) -> bool {
    LENIENT_SCHEMES.iter().any(|it| it.eq_ignore_ascii_case(scheme))
}

fn split_scheme(text: &str) -> Option<(&str, &str)> {
    let end = text.find(|c: char| !c.is_ascii_alphanumeric() && !"+-.".contains(c))?;
    let (scheme, rest) = text.split_at(end);
    let rest = rest.strip_prefix(':')?;
    let lenient = is_lenient(scheme);
    // One letter is a Windows drive, and a space follows the colon only in prose.
    (scheme.len() > 1 && (rest.starts_with("//") || lenient && !rest.starts_with(' '))).then_some((scheme, rest))
}

fn file(rest: &str) -> Vec<Resource> {
    let rest = rest.split(['?', '#']).next().unwrap_or_default();
    let rest = percent_decode_str(rest).decode_utf8_lossy();
    let (server, path) = match rest.strip_prefix("//") {
        Some(rest) => rest.split_at(rest.find(['/', '\\']).unwrap_or(0)),
        None => ("", &*rest),
    };
    // `file:///C:/a` has a slash before its drive, and `file://C:/a` has its drive for a server.
    let on_drive = path.strip_prefix('/').filter(|it| it.as_bytes().get(1) == Some(&b':'));
    let path = if server.ends_with(':') { rest.trim_start_matches('/') } else { on_drive.unwrap_or(path) };
    let mut targets = vec![Resource::Path(Path::new(path))];
    if !matches!(server, "" | "." | "localhost") && !server.ends_with(':') {
        targets.push(Resource::Host(Host::new(server)));
    }
    targets
}

/// With `scp`, a path may stand where the port does, as in `git@example.com:team/app`.
fn destination(authority: &str, scp: bool) -> impl Iterator<Item = Resource> {
    let (user, address) = authority.rsplit_once('@').unwrap_or(("", authority));
    let (host, port) = match address.rsplit_once(':') {
        Some((host, port))
            if (host.ends_with(']') || !host.contains(':'))
                && (port.bytes().all(|byte| byte.is_ascii_digit()) || scp && !user.is_empty()) =>
        {
            (host, port.parse().ok())
        }
        _ => (address, None),
    };
    // An unresolved user name could hold a `/`, and with it another host.
    let host = match authority.contains(char::is_whitespace) || user.contains(UNKNOWN) {
        true => Host::Unresolved,
        false => Host::new(&percent_decode_str(host).decode_utf8_lossy()),
    };
    let endpoint = port.filter(|_| host != Host::Unresolved).map(|port| Resource::Endpoint(host.clone(), port));
    [Resource::Host(host)].into_iter().chain(endpoint)
}
