//! The `identity` section.

use remit_engine::Identity;
use remit_engine::identity::{Source, is_trust_domain};
use serde::Deserialize;

use crate::Error;

const DEFAULT_TRUST_DOMAIN: &str = "cluster.local";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Section {
    source: Kind,
    agent_type: Option<String>,
    subject: Option<String>,
    trust_domain: Option<String>,
}

impl Section {
    pub(crate) fn compile(self) -> Result<Source, Error> {
        for (place, value, owner, word) in [
            ("identity.agent_type", &self.agent_type, Kind::Static, "static"),
            ("identity.subject", &self.subject, Kind::Static, "static"),
            ("identity.trust_domain", &self.trust_domain, Kind::Workload, "workload"),
        ] {
            if value.is_some() && self.source != owner {
                let problem = format!("only the source `{word}` reads this; remove it");
                return Err(Error::invalid(place, problem));
            }
        }
        match self.source {
            Kind::Static => Ok(Source::Static(Identity::new(
                required("identity.agent_type", self.agent_type.as_deref())?,
                required("identity.subject", self.subject.as_deref())?,
            ))),
            Kind::Peer => Ok(Source::Peer),
            Kind::Workload => {
                let typed = self.trust_domain.as_deref().unwrap_or(DEFAULT_TRUST_DOMAIN);
                let trust_domain = typed.trim().to_ascii_lowercase();
                if !is_trust_domain(&trust_domain) {
                    let problem = "expected a bare name, such as cluster.local";
                    return Err(Error::invalid("identity.trust_domain", problem));
                }
                Ok(Source::Workload { trust_domain })
            }
        }
    }
}

#[derive(Clone, Copy, Deserialize, Eq, PartialEq)]
#[serde(rename_all = "snake_case")]
enum Kind {
    Static,
    Peer,
    Workload,
}

fn required<'a>(place: &str, value: Option<&'a str>) -> Result<&'a str, Error> {
    (value.map(str::trim))
        .filter(|value| !value.is_empty())
        .ok_or_else(|| Error::invalid(place, "the source `static` needs this"))
}
