//! Where an agent's traffic goes, and the variables that send it through the proxy.

use anyhow::{Context, Result, bail};
use remit_proxy::{Route, Url, UrlError};

use crate::report::Usage;

/// A provider's name, its base URL, and the variables in which SDKs look for another.
const PROVIDERS: &[(&str, &str, &[&str])] = &[
    ("anthropic", "https://api.anthropic.com", &["ANTHROPIC_BASE_URL", "ANTHROPIC_API_URL"]),
    ("openai", "https://api.openai.com/v1", &["OPENAI_BASE_URL", "OPENAI_API_BASE"]),
    ("gemini", "https://generativelanguage.googleapis.com", &["GOOGLE_GEMINI_BASE_URL"]),
    (OLLAMA, "http://127.0.0.1:11434", &["OLLAMA_HOST"]),
];
const OLLAMA: &str = "ollama";
/// Routed only where they are set, since the host is the user's own.
const OWN_HOSTS: &[&str] = &["AZURE_OPENAI_ENDPOINT", "ANTHROPIC_VERTEX_BASE_URL", "GOOGLE_VERTEX_BASE_URL"];

#[derive(clap::Args)]
#[group(skip)]
pub struct Flags {
    /// A model provider's base URL. NAME is anthropic, openai, gemini, ollama, or the variable that your SDK reads; repeatable
    #[arg(long = "upstream", value_name = "NAME=URL", value_parser = named)]
    models: Vec<(String, Url)>,

    /// An MCP server's URL, and the variable in which the agent gets the guarded one; repeatable
    #[arg(long = "mcp", value_name = "VARIABLE=URL", value_parser = named)]
    servers: Vec<(String, Url)>,

    /// Leave out the providers that no flag or variable names
    #[arg(long)]
    no_default_upstreams: bool,
}

pub struct Upstream {
    pub route: Route,
    pub variables: Vec<String>,
    pub is_mcp: bool,
}

impl Upstream {
    /// `variable` is a provider's name or variable, or a variable of the user's.
    fn new(variable: &str, url: Url, is_mcp: bool) -> Self {
        let is_it = |(name, _, variables): &&(&str, &str, &[&str])| {
            !is_mcp && (variable.eq_ignore_ascii_case(name) || variables.contains(&variable))
        };
        let (name, variables) = match PROVIDERS.iter().find(is_it) {
            Some((name, _, variables)) => ((*name).into(), variables.iter().map(|&it| it.into()).collect()),
            None => (variable.to_ascii_lowercase().replace('_', "-"), vec![variable.into()]),
        };
        Self { route: Route { name, url }, variables, is_mcp }
    }

    /// Whether unknown endpoints on its host are refused. Ollama's host also manages models, and is usually
    /// the loopback that local MCP servers share.
    pub fn is_guarded(&self) -> bool {
        !self.is_mcp && self.route.name != OLLAMA
    }

    /// Whether it is Ollama on this machine, which a cluster does not have.
    pub fn is_local_default(&self) -> bool {
        self.route.name == OLLAMA && self.route.url.host == "127.0.0.1"
    }

    /// What the agent uses in place of the upstream's URL, given the proxy's origin.
    pub fn through(&self, proxy: &str) -> String {
        let Route { name, url } = &self.route;
        format!("{proxy}/{name}{}", url.rest)
    }
}

impl Flags {
    /// A flag comes before a base URL that `environment` already has, and that before the provider's own.
    pub fn resolve(&self, environment: impl Fn(&str) -> Option<String>) -> Result<Vec<Upstream>> {
        let mut all: Vec<Upstream> = Vec::new();
        let flags = self.models.iter().map(|it| (it, false)).chain(self.servers.iter().map(|it| (it, true)));
        for ((name, url), is_mcp) in flags {
            let upstream = Upstream::new(name, url.clone(), is_mcp);
            if all.iter().any(|other| other.route.name == upstream.route.name) {
                bail!(Usage(format!("{name} is given twice")));
            }
            all.push(upstream);
        }
        let is_new =
            |all: &[Upstream], variable: &str| !all.iter().any(|it| it.variables.iter().any(|it| it == variable));
        for variable in PROVIDERS.iter().flat_map(|(_, _, variables)| *variables).chain(OWN_HOSTS) {
            if let Some(set) = environment(variable).filter(|set| !set.trim().is_empty() && is_new(&all, variable)) {
                let url = if *variable == "OLLAMA_HOST" { ollama(set.trim()) } else { set.parse() };
                all.push(Upstream::new(variable, url.with_context(|| format!("cannot use ${variable}"))?, false));
            }
        }
        for (name, url, variables) in PROVIDERS.iter().filter(|_| !self.no_default_upstreams) {
            if variables.iter().all(|variable| is_new(&all, variable)) {
                all.push(Upstream::new(name, url.parse()?, false));
            }
        }
        for Upstream { route: Route { url, .. }, .. } in &all {
            if all.iter().any(|other| other.route.url.authority() == url.authority() && other.route.url.tls != url.tls)
            {
                bail!(Usage(format!("{} is given with both http and https; choose one", url.authority())));
            }
        }
        Ok(all)
    }
}

/// Ollama lets its variable omit the scheme, the port or the host, and the server's own may be 0.0.0.0.
fn ollama(host: &str) -> Result<Url, UrlError> {
    let host = match host.strip_prefix("0.0.0.0").or(host.starts_with(':').then_some(host)) {
        Some(port) => format!("127.0.0.1{port}"),
        None => host.into(),
    };
    if host.contains("://") {
        return host.parse();
    }
    let url: Url = format!("http://{host}").parse()?;
    Ok(if url.port == 80 && !host.contains(":80") { Url { port: 11434, ..url } } else { url })
}

fn named(typed: &str) -> Result<(String, Url)> {
    let parts = typed.split_once('=').map(|(name, url)| (name.trim(), url));
    let is_name = |name: &str| !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    let (name, url) = parts.filter(|(name, _)| is_name(name)).context("expected a variable's name, = and a URL")?;
    Ok((name.into(), url.parse()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn urls(models: &[&str], environment: &[(&str, &str)]) -> Vec<String> {
        let models = models.iter().map(|it| named(it).unwrap()).collect();
        let flags = Flags { models, servers: Vec::new(), no_default_upstreams: false };
        let found = flags.resolve(|name| Some(environment.iter().find(|it| it.0 == name)?.1.into())).unwrap();
        found.iter().map(|it| format!("{} {} {}", it.variables[0], it.through("proxy"), it.route.url)).collect()
    }

    #[test]
    fn a_flag_beats_a_variable_and_a_variable_the_default() {
        let set =
            [("ANTHROPIC_BASE_URL", "bad"), ("OPENAI_API_BASE", "https://b.test/x/v1"), ("OLLAMA_HOST", "0.0.0.0")];
        assert_eq!(
            urls(&["Anthropic=https://a.test", "MY_LLM=http://c.test:81/"], &set),
            [
                "ANTHROPIC_BASE_URL proxy/anthropic https://a.test",
                "MY_LLM proxy/my-llm http://c.test:81",
                "OPENAI_BASE_URL proxy/openai/x/v1 https://b.test/x/v1",
                "OLLAMA_HOST proxy/ollama http://127.0.0.1:11434",
                "GOOGLE_GEMINI_BASE_URL proxy/gemini https://generativelanguage.googleapis.com",
            ]
        );
    }
}
