//! `remit show`

use std::path::Path;

use anyhow::{Context, Result, anyhow, bail};
use remit_config_file::Row;
use remit_engine::descriptor::{self, Claims, Status};
use serde_json::json;

use crate::config::{self, Document};
use crate::report::{Report, Usage};
use crate::{agent, input, time};

/// Decode one descriptor, and say whether the config's trusted key signed it
///
/// Exits with 1 if the config shows that its trusted key did not. With no usable config, a JWS or
/// a file is still decoded, and marked as not verified.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  remit show
  remit show 0
  remit show descriptor.jws --json")]
pub struct Show {
    /// A jti or position from `remit verify`, a JWS, a file, or - for standard input [default: the last one]
    descriptor: Option<String>,
}

impl Show {
    pub fn run(self, path: &Path) -> Result<Report> {
        let document = config::read(path).and_then(|bytes| Document::parse(String::from_utf8(bytes)?));

        let signed = self.find(&document)?;
        let claims = descriptor::decode(&signed).context("cannot decode the descriptor")?;
        let standing = document.and_then(|document| stand(path, document, &signed));

        let verified = matches!(standing, Ok((true, _)));
        let signature = match &standing {
            Ok((true, _)) => format!("verified with the key that {} trusts", path.display()),
            Ok((false, row)) => format!("NOT VERIFIED: {}", row.reason),
            Err(error) => format!("NOT VERIFIED: {error:#}"),
        };
        let mut report = Report::new(json!({
            "claims": claims,
            "descriptor": signed,
            "identity": agent::to_json(&claims.agent.identity()),
            "signature_verified": verified,
            "signature": signature,
            "status": standing.as_ref().ok().map(|(_, row)| row.status),
        }));
        report.refused = matches!(standing, Ok((false, _)));
        report.line(format!("Signature {signature}"));
        describe(&claims, &mut report);
        if let Ok((true, row)) = standing {
            report.field("in this config", format!("{}: {}", row.status, row.reason));
        }
        Ok(report)
    }

    fn find(&self, document: &Result<Document>) -> Result<String> {
        let listed = document.as_ref().map_err(|error| anyhow!("{error:#}")).and_then(config::descriptors);
        let Some(typed) = self.descriptor.as_deref().map(str::trim) else {
            return listed?.pop().context("the config holds no descriptor; run `remit issue`");
        };
        let all = listed.as_deref().unwrap_or_default();
        let has_jti = |signed: &&String| descriptor::decode(signed).is_ok_and(|claims| claims.jti == typed);
        let at_position = || all.get(typed.parse::<usize>().ok()?);
        if let Some(signed) = all.iter().rfind(has_jti).or_else(at_position) {
            Ok(signed.clone())
        } else if typed == "-" || Path::new(typed).exists() {
            Ok(input::read(Path::new(typed))?.split_whitespace().collect())
        } else if typed.starts_with("ey") {
            Ok(typed.split_whitespace().collect())
        } else {
            let count = listed?.len();
            bail!(Usage(format!(
                "`{typed}` is not a JWS, a file, or the jti or position (from 0) of one of the {count} in the config"
            )))
        }
    }
}

pub fn describe(claims: &Claims, report: &mut Report) {
    let identity = claims.agent.identity();
    report.field("jti", &claims.jti);
    report.field("agent", format!("{} (id {})", agent::display(&identity), identity.id()));
    report.field("purpose", &claims.purpose);
    report.field("begins", time::display(claims.nbf));
    report.field("expires", time::display(claims.exp));
    report.field("access mode", json!(claims.access_mode).as_str().unwrap_or_default());
    for (name, list) in [
        ("tool classes", &claims.tool_classes),
        ("egress classes", &claims.egress_classes),
        ("data classes", &claims.data_classes),
        ("tools", &claims.tools),
    ] {
        report.field(name, if list.is_empty() { "(unconstrained)".into() } else { list.join(", ") });
    }
    for permit in &claims.permits {
        report.field("permit", format!("{} {}", permit.tool, json!(permit.arguments)));
    }
    if claims.dynamic {
        report.field("dynamic", true);
    }
    if let Some(turns) = json!(claims.user_turns).as_str() {
        report.field("user turns", turns);
    }
}

/// Whether the trusted key signed the descriptor, and how it would stand in the config.
fn stand(path: &Path, mut document: Document, signed: &str) -> Result<(bool, Row)> {
    let mut all = config::descriptors(&document)?;
    let position = all.len();
    all.push(signed.into());
    document.set(config::DESCRIPTORS, json!(all))?;
    let loaded = config::load(path, document.text().as_bytes())?;
    let standing = config::standings(&loaded, time::now()).pop().context("descriptors are not enabled")?;
    Ok((!matches!(standing.status, Status::Rejected(_)), Row::new(position, standing, &loaded)))
}
