//! Finds the calls of this run's agent that wait for a human.

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::Result;
use remit_console::model::Requests;
use remit_console::{Console, WebUrl};
use remit_engine::Identity;

pub struct Asks<'a> {
    console: &'a Console,
    client: ureq::Agent,
    announced: BTreeSet<(String, i64)>,
}

impl<'a> Asks<'a> {
    pub fn new(console: &'a Console) -> Result<Self> {
        let url: WebUrl = console.url.parse().map_err(anyhow::Error::msg)?;
        Ok(Self { console, client: url.client(Duration::from_secs(2)), announced: BTreeSet::new() })
    }

    /// One notice for each request since the last look. It names no argument, since notifications are kept and shown.
    pub fn news(&mut self, agent: &Identity) -> Result<Vec<String>> {
        let Console { url, admin_token, .. } = self.console;
        let request =
            self.client.get(format!("{url}/api/v1/requests")).header("authorization", format!("Bearer {admin_token}"));
        let Requests { mut requests, .. } = serde_json::from_reader(request.call()?.body_mut().as_reader())?;
        requests.retain(|request| request.detail.agent.identity() == *agent);
        let pending = requests.iter().map(|request| (request.id.clone(), request.round)).collect();
        let known = std::mem::replace(&mut self.announced, pending);
        requests.retain(|request| !known.contains(&(request.id.clone(), request.round)));
        let name = |tool: &str| String::from_iter(tool.chars().take(64));
        Ok(requests.iter().map(|it| format!("a call to `{}` waits for you at {url}", name(&it.detail.tool))).collect())
    }
}
