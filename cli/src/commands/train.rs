//! `remit train`

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use remit_console::Scorer;
use remit_console::triage::model::Model;
use serde_json::json;

use crate::console::Remote;
use crate::report::{Format, Refusal, Report};
use crate::train::{Trial, console, examples, head, severity};

const MODEL: &str = "/triage/model";

/// Fit severity and the licensing head to the reviewers' marks
///
/// Each is tried on marks that it was not fitted to, and replaces the one in use only if it does no
/// worse there. Neither changes what the filter blocks. Takes an admin's token. Exits with 1 if
/// there are too few marks.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  remit train --dry-run
  remit train --drafts
  remit train --from examples.jsonl --out head.json")]
pub struct Train {
    /// Report the quality, and replace nothing
    #[arg(long)]
    dry_run: bool,

    /// Also learn from the model-labelled drafts of findings that nobody has marked
    #[arg(long)]
    drafts: bool,

    /// The encoder's name on the hub, or its folder on this machine [default: the console's]
    #[arg(long, value_name = "NAME|FOLDER")]
    encoder: Option<String>,

    /// Fit only the head, to the labelled records in these files (or -) in place of the marks
    #[arg(long, value_name = "FILE", num_args = 1.., conflicts_with = "drafts")]
    from: Vec<PathBuf>,

    /// With --from: fit a head from nothing and write it here, with no console
    #[arg(long, value_name = "FILE", requires = "from", conflicts_with = "dry_run")]
    out: Option<PathBuf>,

    /// Go back to the shipped severity and head
    #[arg(long, conflicts_with_all = ["dry_run", "drafts", "encoder", "from"])]
    reset: bool,

    #[command(flatten)]
    remote: Remote,
}

impl Train {
    pub fn run(self, config: &Path, format: Format) -> Result<Report> {
        if let Some(out) = &self.out {
            return self.write_head(out);
        }
        let client = self.remote.connect(config)?;
        if self.reset {
            client.put::<Model>(MODEL, &Model::default())?;
            return Ok(outcome(json!({}), &["severity", "head"], "Severity and the head are as shipped."));
        }
        let mut model: Model = client.get(MODEL)?;
        let examples =
            if self.from.is_empty() { examples::marks(&client, self.drafts)? } else { examples::read(&self.from)? };
        let severity = self.from.is_empty().then(|| severity::trial(&examples, model.weights.as_ref())).transpose()?;
        let head = match console::scorer(&client, self.encoder.as_deref(), model.head.as_ref(), &examples) {
            Ok((mut scorer, start)) => head::trial(&examples, &mut scorer, start)?,
            Err(why) => Trial::Skipped { why: format!("{why:#}") },
        };

        let mut report = Report::default();
        severity.iter().for_each(|trial| trial.describe("Severity", &mut report));
        head.describe("Head", &mut report);
        if format == Format::Text {
            format.print(Ok(report));
        }
        let (json, is_untried) =
            (json!({"severity": severity, "head": head}), head.is_skipped() && severity.iter().all(Trial::is_skipped));
        let (weights, head) = (severity.and_then(Trial::winner), head.winner());
        let winners = [weights.as_ref().map(|_| "severity"), head.as_ref().map(|_| "head")];
        let winners = Vec::from_iter(winners.into_iter().flatten());
        if winners.is_empty() || self.dry_run {
            let mut report = outcome(json, &[], "Replaced nothing.");
            report.refused = is_untried;
            return Ok(report);
        }
        (model.weights, model.head) = (weights.or(model.weights), head.or(model.head));
        client.put::<Model>(MODEL, &model)?;
        Ok(outcome(json, &winners, &format!("Replaced: {}. `remit train --reset` goes back.", winners.join(" and "))))
    }

    fn write_head(&self, out: &Path) -> Result<Report> {
        let examples = examples::read(&self.from)?;
        let trial = head::trial(&examples, &mut Scorer::start(self.encoder.as_deref())?, None)?;
        let mut report = Report::new(json!({"head": trial}));
        trial.describe("Head", &mut report);
        if let Trial::Skipped { why } = trial {
            bail!(Refusal(why));
        }
        match trial.winner() {
            Some(head) => {
                let text = serde_json::to_string(&head)? + "\n";
                fs::write(out, text).with_context(|| format!("cannot write {}", out.display()))?;
                report.hint(format!("Wrote {}.", out.display()));
            }
            None => report.refused = true,
        }
        Ok(report)
    }
}

fn outcome(mut json: serde_json::Value, replaced: &[&str], words: &str) -> Report {
    json.as_object_mut().map(|it| it.insert("replaced".into(), replaced.into()));
    let mut report = Report::new(json);
    report.line(words);
    report
}
