//! Where a URL leads, under each reading that common clients give it.

use percent_encoding::percent_decode_str;

use super::{Host, Path, Resource};

/// Browsers accept any number of slashes after these, even none.
const LENIENT_SCHEMES: &[&str] = &["http", "https", "ws", "wss", "ftp", "file"];

pub(super) enum Target {
    Host(Host),
    File(Path),
}

/// Whether the text is a URL even where none is expected.
pub fn has_scheme(text: &str) -> bool {
    split_scheme(text).is_some()
}

/// Where a URL or a host word leads. There is at least one resource.
pub fn resources(url: &str) -> Vec<Resource> {
    let resource = |target| match target {
        Target::Host(host) => Resource::Host(host),
        Target::File(path) => Resource::Path(path),
    };
    targets(url).into_iter().map(resource).collect()
}

/// The targets of a URL, whose scheme may be left out. There is at least one.
pub(super) fn targets(url: &str) -> Vec<Target> {
    let rest = match split_scheme(url) {
        Some((scheme, rest)) if scheme.eq_ignore_ascii_case("file") => return file(rest),
        Some((_, rest)) => rest.trim_start_matches(['/', '\\']),
        None => url.strip_prefix("//").unwrap_or(url),
    };
    let authority = rest.split(['/', '?', '#']).next().unwrap_or_default();
    // Browsers end the host at a backslash and other clients read on, so both readings count.
    let (short, tail) = authority.split_once('\\').unwrap_or((authority, ""));
    let scp = !has_scheme(url);
    let mut targets = vec![Target::Host(host_of(short, scp))];
    if tail.contains(['@', '.', '%']) {
        targets.push(Target::Host(host_of(authority, scp)));
    }
    // Some tools take several URLs in one string.
    let further = (url.split(|c: char| c.is_whitespace()).skip(1)).filter(|it| has_scheme(it));
    targets.extend(further.flat_map(self::targets));
    targets
}

/// The domain of each address in a list such as `Ann <a@example.com>, b@example.org`.
pub(super) fn mail_domains(list: &str) -> impl Iterator<Item = Host> {
    list.split('@').skip(1).map(|rest| {
        let end = |c: char| c.is_whitespace() || ",;>".contains(c);
        Host::new(rest.split(end).next().unwrap_or_default())
    })
}

fn split_scheme(text: &str) -> Option<(&str, &str)> {
    let end = text.find(|c: char| !c.is_ascii_alphanumeric() && !"+-.".contains(c))?;
    let (scheme, rest) = text.split_at(end);
    let rest = rest.strip_prefix(':')?;
    let lenient = (LENIENT_SCHEMES.iter()).any(|it| it.eq_ignore_ascii_case(scheme));
    // One letter is a Windows drive, and a space follows the colon only in prose.
    (scheme.len() > 1 && (rest.starts_with("//") || lenient && !rest.starts_with(' '))).then_some((scheme, rest))
}

fn file(rest: &str) -> Vec<Target> {
    let rest = rest.split(['?', '#']).next().unwrap_or_default();
    let rest = percent_decode_str(rest).decode_utf8_lossy();
    let (server, path) = match rest.strip_prefix("//") {
        Some(rest) => rest.split_at(rest.find(['/', '\\']).unwrap_or(0)),
        None => ("", &*rest),
    };
    let mut targets = vec![Target::File(Path::new(path))];
    if !matches!(server, "" | "." | "localhost") && !server.ends_with(':') {
        targets.push(Target::Host(Host::new(server)));
    }
    targets
}

/// With `scp`, a path may stand where the port does, as in `git@example.com:team/app`.
fn host_of(authority: &str, scp: bool) -> Host {
    if authority.contains(char::is_whitespace) {
        return Host::Unresolved;
    }
    let (user, address) = authority.rsplit_once('@').unwrap_or(("", authority));
    let host = match address.rsplit_once(':') {
        Some((host, port))
            if (host.ends_with(']') || !host.contains(':'))
                && (port.bytes().all(|byte| byte.is_ascii_digit()) || scp && !user.is_empty()) =>
        {
            host
        }
        _ => address,
    };
    Host::new(&percent_decode_str(host).decode_utf8_lossy())
}
