//! AWS Signature Version 4, for paths that need no escaping.

use axum::http::request::Parts;
use hmac::{Hmac, KeyInit, Mac};
use sha2::{Digest, Sha256};

const ALGORITHM: &str = "AWS4-HMAC-SHA256";
const SECRET: &str = "dummy";

/// Whether the request bears a signature that does not fit its path, signed headers and body.
pub fn is_broken(head: &Parts, body: &[u8]) -> bool {
    let fields = header(head, "authorization").and_then(|value| value.strip_prefix(ALGORITHM));
    fields.is_some_and(|fields| fits(fields, head, body) != Some(true))
}

fn fits(fields: &str, head: &Parts, body: &[u8]) -> Option<bool> {
    let field = |name| fields.split(',').find_map(|field| field.trim().strip_prefix(name));
    let (_, scope) = field("Credential=")?.split_once('/')?;
    let names = field("SignedHeaders=")?;
    let lines = names.split(';').map(|name| Some(format!("{name}:{}\n", header(head, name)?)));
    let lines: String = lines.collect::<Option<_>>()?;

    let (path, query) = (head.uri.path(), head.uri.query().unwrap_or_default());
    let canonical = [head.method.as_str(), path, query, &lines, names, &digest(body)].join("\n");
    let text = [ALGORITHM, header(head, "x-amz-date")?, scope, &digest(canonical.as_bytes())].join("\n");
    let mut steps = scope.split('/').chain([text.as_str()]);
    let signature = steps.try_fold(format!("AWS4{SECRET}").into_bytes(), |key, step| {
        Some(Hmac::<Sha256>::new_from_slice(&key).ok()?.chain_update(step).finalize().into_bytes().to_vec())
    })?;
    Some(hex::encode(signature) == field("Signature=")?)
}

fn header<'a>(head: &'a Parts, name: &str) -> Option<&'a str> {
    head.headers.get(name)?.to_str().ok()
}

fn digest(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}
