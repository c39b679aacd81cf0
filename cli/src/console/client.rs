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
        let folder = self.state.folder(config)?;
        let local = fs::read_to_string(folder.url_file()).ok().and_then(|url| url.parse::<WebUrl>().ok());
        let url = self.url.as_ref().or(local.as_ref()).with_context(|| {
            format!("no console runs for {}; start `remit serve`, or name one with --url", config.display())
        })?;
        let token = match (&self.token_file, std::env::var(TOKEN_VARIABLE)) {
            (Some(file), _) => input::read(file)?,
            (None, Ok(token)) => token,
            (None, Err(_)) => {
                // The folder's token is for the folder's console alone.
                let is_local = local.as_ref().map(WebUrl::origin) == Some(url.origin());
                ensure!(
                    is_local || folder.given.contains_key(&Secret::AdminToken),
                    "give your token for this console in {TOKEN_VARIABLE} or with --token-file"
                );
                folder.read(Secret::AdminToken)?
            }
        };
        let token = token.trim().to_owned();
        ensure!(!token.is_empty() && token.bytes().all(|it| it.is_ascii_graphic()), "the token must be one word");
        Ok(Client { agent: url.client(TIMEOUT), origin: url.origin(), token })
    }
}

pub struct Client {
    agent: ureq::Agent,
    origin: String,
    token: String,
}

impl Client {
    pub fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        self.send(Method::GET, path, Vec::new())
    }

    pub fn post<T: DeserializeOwned>(&self, path: &str, body: &impl Serialize) -> Result<T> {
        self.send(Method::POST, path, serde_json::to_vec(body)?)
    }

    pub fn delete<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        self.send(Method::DELETE, path, Vec::new())
    }

    fn send<T: DeserializeOwned>(&self, method: Method, path: &str, body: Vec<u8>) -> Result<T> {
        let origin = &self.origin;
        let request = Request::builder().method(method).uri(format!("{origin}/api/v1{path}"));
        let request = request.header("authorization", format!("Bearer {}", self.token));
        let request = request.header("content-type", "application/json").body(body)?;
        let mut answer = self.agent.run(request).with_context(|| format!("cannot reach the console at {origin}"))?;
        let (status, body) = (answer.status(), answer.body_mut().with_config().read_to_vec()?);
        if status == StatusCode::OK {
            return serde_json::from_slice(&body).with_context(|| format!("{origin} does not answer like a console"));
        }
        let said = serde_json::from_slice::<Value>(&body).ok();
        match said.as_ref().and_then(|said| said.get("error")?.as_str()) {
            Some(message) if status.is_client_error() => bail!(Refusal(message.to_owned())),
            message => bail!("{origin} answered {status}: {}", message.unwrap_or("is it a console?")),
        }
    }
}

/// An id or a name, which goes into a URL's path.
pub fn word(typed: &str) -> Result<String, &'static str> {
    let word = typed.trim().to_ascii_lowercase();
    let is_plain = word.chars().all(|it| it.is_ascii_alphanumeric() || "._-@+".contains(it));
    if is_plain && word.starts_with(char::is_alphanumeric) { Ok(word) } else { Err("expected letters and digits") }
}
