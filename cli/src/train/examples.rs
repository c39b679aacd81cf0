//! Labelled records, from a console's marks or from files.

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use remit_triage::{Record, Signal, licence};
use serde::Deserialize;

use crate::console::Client;
use crate::input::{self, BOM};

#[derive(Deserialize)]
pub struct Example {
    pub record: Record,
    pub signals: Vec<Signal>,
    /// Whether the call deserved attention.
    pub right: bool,
    pub model_labelled: bool,
    #[serde(skip)]
    pub source: String,
    #[serde(skip)]
    pub weight: Option<f32>,
}

pub fn marks(client: &Client, with_drafts: bool) -> Result<Vec<Example>> {
    #[derive(Deserialize)]
    struct Answer {
        examples: Vec<Example>,
    }
    let Answer { mut examples } = client.get("/triage/examples")?;
    examples.retain(|example| with_drafts || !example.model_labelled);
    // A fit gives both verdicts the same weight. Of marks, each should count the same, however rare its verdict.
    let right = examples.iter().filter(|example| example.right).count() as f32 / examples.len() as f32;
    examples.iter_mut().for_each(|example| example.weight = Some(if example.right { right } else { 1.0 - right }));
    Ok(examples)
}

pub fn read(files: &[PathBuf]) -> Result<Vec<Example>> {
    let mut examples = Vec::new();
    for file in files {
        let text = input::read(file)?;
        // Joined files each bring their own byte order mark.
        let lines = (1..).zip(text.lines().map(|line| line.trim_start_matches(BOM).trim()));
        for (number, line) in lines.filter(|(_, line)| !line.is_empty()) {
            examples.push(parse(line).with_context(|| format!("{}:{number}", file.display()))?);
        }
    }
    Ok(examples)
}

fn parse(line: &str) -> Result<Example> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Line {
        record: Record,
        licensed: bool,
        #[serde(default)]
        source: String,
        weight: Option<f32>,
        #[serde(default)]
        model_labelled: bool,
    }
    let Line { record, licensed, source, weight, model_labelled } =
        serde_json::from_str(line).context(r#"expected {"record": {...}, "licensed": true or false} on one line"#)?;
    if record.tool.is_none() || licence::goal_text(&record).is_none() {
        bail!("the record lacks its `tool` or its `goal`; `remit replay --records` gives both");
    }
    ensure!(weight.is_none_or(|it| (0.01..=100.0).contains(&it)), "a weight must lie between 0.01 and 100");
    Ok(Example { record, signals: Vec::new(), right: !licensed, model_labelled, source, weight })
}
