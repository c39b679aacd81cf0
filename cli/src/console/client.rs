//! Calls a running console's API.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use remit_console::{Secret, WebUrl};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use ureq::http::{Method, Request, StatusCode};

use super::State;
use crate::input;
use crate::report::Refusal;

const TOKEN_VARIABLE: &str = "REMIT_TOKEN";
const TIMEOUT: Duration = Duration::from_secs(60);

#[derive(clap::Args)]
#[group(skip)]
pub struct Remote {
    /// The console [default: the one that runs for this config]
    #[arg(long, global = true, value_name = "URL", env = "REMIT_URL", display_order = 88)]
    url: Option<WebUrl>,

    /// A file with your account's token, or - [default: $REMIT_TOKEN, else the local console's admin token]
    #[arg(long, global = true, value_name = "FILE", display_order = 89)]
    token_file: Option<PathBuf>,

    #[command(flatten)]
    state: State,
}

impl Remote {
    pub fn connect(&self, config: &Path) -> Result<Client> {
        self.state.connect(config, self.url.as_ref(), self.token_file.as_deref(), Secret::AdminToken)
    }
}

impl State {
    /// A client of `url`, or else of this folder's console. `secret` is the folder's token that it may use.
    pub fn connect(&self, config: &Path, url: Option<&WebUrl>, file: Option<&Path>, secret: Secret) -> Result<Client> {
        let folder = self.folder(config)?;
        let local = fs::read_to_string(folder.url_file()).ok().and_then(|url| url.parse::<WebUrl>().ok());
        let url = url.or(local.as_ref()).with_context(|| {
            format!("no console runs for {}; start `remit serve`, or name one with --url", config.display())
        })?;
        let (whose, variable) = match secret {
            Secret::FilterToken => ("the filter's credential", remit_protocol::CREDENTIAL_VARIABLE),
            _ => ("your token", TOKEN_VARIABLE),
        };
        let token = match (file, std::env::var(variable)) {
            (Some(file), _) => input::read(file)?,
            (None, Ok(token)) => token,
            (None, Err(_)) => {
                // The folder's token is for the folder's console alone.
                let is_local = local.as_ref().map(WebUrl::origin) == Some(url.origin());
                ensure!(
                    is_local || folder.given.contains_key(&secret),
                    "give {whose} for this console in {variable} or with --token-file"
                );
                folder.read(secret)?
            }
        };
        Client::new(url, &token)
    }
}

/// A failure that may pass.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Unavailable(String);

pub struct Client {
    agent: ureq::Agent,
    origin: String,
    token: String,
}

impl Client {
    pub fn new(url: &WebUrl, token: &str) -> Result<Self> {
        let token = token.trim().to_owned();
        ensure!(!token.is_empty() && token.bytes().all(|it| it.is_ascii_graphic()), "the token must be one word");
        Ok(Self { agent: url.client(TIMEOUT), origin: url.origin(), token })
    }

    pub fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        self.send(Method::GET, path, Vec::new())
    }

    pub fn post<T: DeserializeOwned>(&self, path: &str, body: &impl Serialize) -> Result<T> {
        self.send(Method::POST, path, serde_json::to_vec(body)?)
    }

    pub fn put<T: DeserializeOwned>(&self, path: &str, body: &impl Serialize) -> Result<T> {
        self.send(Method::PUT, path, serde_json::to_vec(body)?)
    }

    pub fn delete<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        self.send(Method::DELETE, path, Vec::new())
    }

    /// `path` is from the root.
    pub fn post_lines<T: DeserializeOwned>(&self, path: &str, lines: &str) -> Result<T> {
        self.call(Method::POST, path, "application/x-ndjson", lines.as_bytes())
    }

    fn send<T: DeserializeOwned>(&self, method: Method, path: &str, body: Vec<u8>) -> Result<T> {
        self.call(method, &format!("/api/v1{path}"), "application/json", &body)
    }

    fn call<T: DeserializeOwned>(&self, method: Method, path: &str, kind: &str, body: &[u8]) -> Result<T> {
        let origin = &self.origin;
        let request = Request::builder().method(method).uri(format!("{origin}{path}"));
        let request = request.header("authorization", format!("Bearer {}", self.token));
        let request = request.header("content-type", kind).body(body)?;
        let unreachable = || Unavailable(format!("cannot reach the console at {origin}"));
        let mut answer = self.agent.run(request).with_context(unreachable)?;
        let (status, body) =
            (answer.status(), answer.body_mut().with_config().read_to_vec().with_context(unreachable)?);
        if status == StatusCode::OK {
            return serde_json::from_slice(&body).with_context(|| format!("{origin} does not answer like a console"));
        }
        let said = serde_json::from_slice::<Value>(&body).ok();
        match said.as_ref().and_then(|said| said.get("error")?.as_str()) {
            Some(message) if status.is_client_error() => bail!(Refusal(message.to_owned())),
            message => {
                let message = format!("{origin} answered {status}: {}", message.unwrap_or("is it a console?"));
                if status.is_server_error() { bail!(Unavailable(message)) } else { bail!(message) }
            }
        }
    }
}

/// An id or a name, which goes into a URL's path.
pub fn word(typed: &str) -> Result<String, &'static str> {
    let word = typed.trim().to_ascii_lowercase();
    let is_plain = word.chars().all(|it| it.is_ascii_alphanumeric() || "._-@+".contains(it));
    if is_plain && word.starts_with(char::is_alphanumeric) { Ok(word) } else { Err("expected letters and digits") }
}
