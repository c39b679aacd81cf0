//! Hosts, with each spelling reduced to one.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use super::tables;

const MAX_NAME_BYTES: usize = 253;

/// A network destination.
#[derive(Clone, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub enum Host {
    /// A DNS name in lower case, without a trailing dot.
    Name(String),
    /// An address. IPv4 carried inside IPv6 is given as IPv4.
    Address(IpAddr),
    /// Missing, malformed or not ASCII. No egress class holds it.
    Unresolved,
}

impl Host {
    /// Reads a bare host: no scheme, user, port or path.
    pub fn new(text: &str) -> Self {
        let bracketed = text.strip_prefix('[').and_then(|it| it.strip_suffix(']'));
        if bracketed.is_some() || text.contains(':') {
            let address = bracketed.unwrap_or(text).split('%').next();
            return (address.and_then(|address| address.parse().ok()))
                .map_or(Self::Unresolved, |address| Self::Address(unwrap_v4(address)));
        }
        let name = text.chars().map(narrow).collect::<String>();
        let name = name.strip_suffix('.').unwrap_or(&name).to_ascii_lowercase();
        let last = name.rsplit('.').next().unwrap_or_default();
        if last.starts_with("0x") || last.bytes().all(|byte| byte.is_ascii_digit()) {
            return ipv4(&name).map_or(Self::Unresolved, |address| Self::Address(address.into()));
        }
        let is_label = |label: &str| {
            !label.is_empty() && (label.bytes()).all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
        };
        match name.len() <= MAX_NAME_BYTES && name.split('.').all(is_label) {
            true => Self::Name(name),
            false => Self::Unresolved,
        }
    }

    /// Whether a cloud serves its instances' credentials here.
    pub fn is_metadata(&self) -> bool {
        match self {
            Self::Name(name) => tables::METADATA_NAMES.contains(&name.as_str()),
            Self::Address(address) => tables::METADATA_ADDRESSES.contains(address),
            Self::Unresolved => false,
        }
    }
}

impl fmt::Display for Host {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Name(name) => name.fmt(out),
            Self::Address(address) => address.fmt(out),
            Self::Unresolved => out.write_str("(unresolved host)"),
        }
    }
}

/// Clients that apply IDNA read full-width letters, digits and dots as ASCII.
fn narrow(character: char) -> char {
    match character {
        '\u{3002}' | '\u{ff61}' => '.',
        '\u{ff01}'..='\u{ff5e}' => char::from_u32(u32::from(character) - 0xfee0).unwrap_or(character),
        _ => character,
    }
}

/// As `inet_aton` reads it: up to four numbers in any base, the last filling the remaining bytes.
fn ipv4(text: &str) -> Option<Ipv4Addr> {
    let mut parts = text.rsplit('.').map(|part| {
        let (digits, radix) = match part.strip_prefix("0x") {
            Some(digits) => (digits, 16),
            None if part.starts_with('0') => (part, 8),
            None => (part, 10),
        };
        (u32::from_str_radix(digits, radix).ok()).filter(|_| !digits.starts_with('+'))
    });
    let last = parts.next()??;
    let (mut leading, mut count) = (0, 0);
    for part in parts.take(4) {
        leading = leading >> 8 | u32::from(u8::try_from(part?).ok()?) << 24;
        count += 1;
    }
    (count < 4 && last <= u32::MAX >> (8 * count)).then(|| Ipv4Addr::from(leading | last))
}

/// Mapped (`::ffff:a.b.c.d`) and NAT64 (`64:ff9b::a.b.c.d`) addresses reach an IPv4 host.
fn unwrap_v4(address: Ipv6Addr) -> IpAddr {
    match address.segments() {
        [0x64, 0xff9b, 0, 0, 0, 0, ..] => Ipv4Addr::from(address.to_bits() as u32).into(),
        _ => address.to_canonical(),
    }
}
