//! Guarded hosts, and the endpoints on them that cannot return a call.

/// A `*` stands for any text.
const PROVIDERS: &[&str] = &[
    "api.anthropic.com",
    "api.openai.com",
    "*.api.openai.com",
    "*.openai.azure.com",
    "*.services.ai.azure.com",
    "*.models.ai.azure.com",
    "generativelanguage.googleapis.com",
    "*aiplatform.googleapis.com",
    "cloudcode-pa.googleapis.com",
    "bedrock-runtime*.amazonaws.com",
    "bedrock-agent-runtime*.amazonaws.com",
    "bedrock-mantle.*.api.aws",
    "api.x.ai",
    "*.api.x.ai",
    "integrate.api.nvidia.com",
    "api.mistral.ai",
    "api.groq.com",
    "openrouter.ai",
    "ollama.com",
    "api.cerebras.ai",
    "api.cohere.com",
    "api.deepseek.com",
    "api.fireworks.ai",
    "api*.githubcopilot.com",
    "api.perplexity.ai",
    "api.together.xyz",
    "router.huggingface.co",
];

/// How such an endpoint's path ends.
const HARMLESS_ENDINGS: &[&str] = &[
    "/embeddings",
    "/embed",
    ":embedcontent",
    ":batchembedcontents",
    "/count_tokens",
    "/count-tokens",
    "/input_tokens",
    ":counttokens",
    ":computetokens",
    "/tokenize",
    "/tokenize-text",
    "/detokenize",
    "/moderations",
    "/rerank",
    "/ranking",
    "/ocr",
    "/api/show",
    // Plain text completion has no tools.
    "/completions",
    ":loadcodeassist",
    ":onboarduser",
    ":retrieveuserquota",
];

/// Collections that hold no calls, wherever they stand among a path's first segments.
const HARMLESS_COLLECTIONS: &[&str] = &[
    "audio",
    "claude_code",
    "domain_info",
    "event_logging",
    "files",
    "filesearchstores",
    "guardrail",
    "images",
    "oauth",
    "organization",
    "organizations",
    "uploads",
    "vector_stores",
    "videos",
];

/// Harmless only to a GET.
const HARMLESS_TO_READ: &[&str] =
    &["api-key", "cachedcontents", "credits", "health", "hello", "key", "models", "ps", "tags", "usage", "version"];

/// Segments that come before the one that names the endpoint, and those that are followed by a name of the user's.
const PREFIXES: &[&str] = &["anthropic", "api", "download", "inference", "openai", "upload", "web"];
const SCOPES: &[&str] = &["deployments", "locations", "projects", "publishers"];

pub(super) fn is_guarded(host: &str, added: &[String]) -> bool {
    let added = added.iter().map(|pattern| super::host_name(pattern));
    PROVIDERS.iter().copied().chain(added).any(|pattern| matches(pattern, host))
}

/// Whether a host fits a pattern with at most one `*`, in any letter case.
pub(super) fn matches(pattern: &str, host: &str) -> bool {
    let (mut pattern, mut host) = (pattern.as_bytes(), host.as_bytes());
    // Hosts differ soonest from their ends.
    loop {
        match (pattern.split_last(), host.split_last()) {
            (Some((b'*', start)), _) => {
                return host.get(..start.len()).is_some_and(|it| it.eq_ignore_ascii_case(start));
            }
            (Some((a, before_a)), Some((b, before_b))) if a.eq_ignore_ascii_case(b) => {
                (pattern, host) = (before_a, before_b);
            }
            (a, b) => return a.is_none() && b.is_none(),
        }
    }
}

pub(super) fn is_harmless(path: &str, reads: bool) -> bool {
    let predicts_media = (path.ends_with(":predict") || path.ends_with(":predictlongrunning"))
        && ["embedding", "/imagen", "/veo"].iter().any(|model| path.contains(model));
    let endpoint = endpoint(path);
    predicts_media
        || (HARMLESS_ENDINGS.iter().any(|ending| path.ends_with(ending)) && !path.ends_with("/chat/completions"))
        || HARMLESS_COLLECTIONS.contains(&endpoint)
        || (reads && !path.ends_with("content") && (endpoint.is_empty() || HARMLESS_TO_READ.contains(&endpoint)))
}

/// The first segment that is not a prefix, a version or a scope.
fn endpoint(path: &str) -> &str {
    let mut segments = path.split('/').skip(1);
    while let Some(segment) = segments.next() {
        let is_version = segment.strip_prefix('v').is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
        if SCOPES.contains(&segment) {
            segments.next();
        } else if !is_version && !PREFIXES.contains(&segment) {
            return segment;
        }
    }
    ""
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(4), cases: 2000, failure_persistence: None, ..Default::default() })]

        #[test]
        fn a_star_stands_for_any_text(start in "[aA.]{0,2}", end in "[aA.]{0,2}", host in "[aA.*]{0,4}") {
            let [first, last, whole] = [&start, &end, &host].map(|text| text.to_lowercase());
            let fits = whole.strip_prefix(&first).is_some_and(|rest| rest.ends_with(&last));
            prop_assert_eq!(super::matches(&format!("{start}*{end}"), &host), fits);
            prop_assert_eq!(super::matches(&start, &host), first == whole);
        }
    }
}
