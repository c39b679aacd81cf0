//! Changes the drift thresholds in the config file, for the API and the CLI alike.

use std::path::Path;

use anyhow::Context;
use remit_config_file::{Document, Edit, THRESHOLDS};
use remit_engine::drift::{BAR, Thresholds};
use serde::Serialize;
use serde_json::json;
use tokio::runtime::{Builder, Handle};

use crate::Options;
use crate::failure::Failure;
use crate::secrets::same;
use crate::store::Store;

/// A change that was made, or that was not needed.
#[derive(Debug, Serialize)]
pub struct Change {
    pub before: Thresholds,
    pub after: Thresholds,
    /// How it loosens the filter, if it does.
    pub loosens: Option<String>,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the {0} threshold must be from 0 to 1")]
    OutOfRange(&'static str),
    #[error("this loosens the filter ({0}), which takes the admin token")]
    NeedsAdminToken(String),
    #[error("that is not this console's admin token")]
    WrongToken,
    #[error(transparent)]
    Failed(#[from] anyhow::Error),
}

/// How a change loosens the filter, if it does: it removes a verb, raises a threshold, or gives a score a weaker verb.
pub fn loosening(before: &Thresholds, after: &Thresholds) -> Option<String> {
    let moved = named(before).into_iter().zip(named(after)).find_map(|((verb, old), (_, new))| match (old?, new) {
        (_, None) => Some(format!("it removes {verb}")),
        (old, Some(new)) => (new > old).then(|| format!("it raises {verb} from {old} to {new}")),
    });
    // A verb changes only at a threshold or at the bar, so those scores stand for all others.
    let mut steps = named(before).into_iter().chain(named(after)).filter_map(|(_, score)| score).chain([BAR]);
    moved.or_else(|| {
        steps.find_map(|score| {
            let (old, new) = (before.resolve(score).0, after.resolve(score).0);
            (new < old).then(|| format!("a score of {score} would get {} instead of {}", new.name(), old.name()))
        })
    })
}

/// Each verb's name and threshold.
pub fn named(thresholds: &Thresholds) -> [(&'static str, Option<f64>); 3] {
    [("ask", thresholds.ask), ("deny", thresholds.deny), ("kill", thresholds.kill)]
}

/// The thresholds as the filter would apply them.
pub fn read(config: &Path) -> anyhow::Result<Thresholds> {
    in_force(&Document::parse(String::from_utf8(remit_config_file::read(config)?)?)?)
}

/// Makes a change with no console running, and audits it in the console's database.
pub fn change_offline(
    options: &Options,
    actor: &str,
    admin_token: Option<&str>,
    wanted: impl FnOnce(Thresholds) -> Thresholds,
) -> Result<Change, Error> {
    read(&options.config)?;
    let secrets = options.secrets()?;
    if admin_token.is_some_and(|token| !same(token, &secrets.admin_token)) {
        return Err(Error::WrongToken);
    }
    let runtime = Builder::new_multi_thread().worker_threads(1).enable_all().build().context("cannot start")?;
    let store = runtime.block_on(Store::open(options, &secrets))?;
    let _context = runtime.enter();
    let change = change(&options.config, &store, actor, admin_token.is_some(), wanted);
    runtime.block_on(store.close());
    change
}

/// Blocks. The file is locked from reading to writing, and is replaced only once the audit entry is on disk.
pub(crate) fn change(
    config: &Path,
    store: &Store,
    actor: &str,
    has_admin_token: bool,
    wanted: impl FnOnce(Thresholds) -> Thresholds,
) -> Result<Change, Error> {
    read(config)?;
    let (edit, mut document) = Edit::begin(config)?;
    let before = in_force(&document)?;
    let after = wanted(before);
    if let Some((verb, _)) = named(&after).into_iter().find(|(_, score)| score.is_some_and(|it| !is_score(it))) {
        return Err(Error::OutOfRange(verb));
    }
    let change = Change { loosens: loosening(&before, &after), before, after };
    let audit =
        |action| Handle::current().block_on(store.audit(actor, action, &json!(change))).map_err(Failure::into_error);
    if let Some(how) = change.loosens.clone().filter(|_| !has_admin_token) {
        audit("thresholds.refused")?;
        return Err(Error::NeedsAdminToken(how));
    }
    if before != after {
        let set = named(&after).into_iter().filter_map(|(verb, score)| Some((verb, score?)));
        document.set(THRESHOLDS, set.collect())?;
        edit.commit(&document, |bytes| {
            remit_config_file::load(config, bytes).and_then(|_| audit("thresholds.changed"))
        })?;
    }
    Ok(change)
}

fn in_force(document: &Document) -> anyhow::Result<Thresholds> {
    let written = document.value(THRESHOLDS).map(serde_json::from_value).transpose();
    let Thresholds { ask, deny, kill } = written.context("intent_descriptor.on_intent_drift")?.unwrap_or_default();
    let [ask, deny, kill] = [ask, deny, kill].map(|score| score.filter(|it| is_score(*it)));
    Ok(Thresholds { ask, deny, kill })
}

/// The filter drops a threshold that is not.
pub fn is_score(value: f64) -> bool {
    (0.0..=1.0).contains(&value)
}
