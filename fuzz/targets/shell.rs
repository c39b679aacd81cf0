//! The shell analysis and the floor. The commands are data, and are never run.
#![no_main]

use remit_engine::Call;
use remit_engine::action::{Action, Knowledge, Marks, classify};
use remit_engine::floor::Rule;
use remit_fuzz::engine::{POLICY, judge};
use remit_fuzz::{lines, sow};
use remit_json::Document;
use serde_json::json;

libfuzzer_sys::fuzz_target!(init: sow(seeds()), |bytes: &[u8]| {
    let script = String::from_utf8_lossy(bytes);
    POLICY.with(|policy| judge(policy, "bash", &json!({"command": script}).to_string(), None));
    // Only the parser reads an `if`. Both scripts start alike, since a first word can say that this is PowerShell.
    let [plain, parsed] = [":", "if :; then :; fi"].map(|start| actions(&format!("{start}\n{script}")));
    // The longer one meets a limit sooner, and a second reading as PowerShell takes in the start as well.
    let differs = |it: &Action| it.marks.contains(Marks::TOO_DEEP) || matches!(it.command.first().map(String::as_str), Some("pwsh" | "fi"));
    // What the parser cuts in two, such as `{}$(..)`, or rejects gets a second reading.
    let is_cut = script.contains("{}") && script.contains("$(") || parsed.iter().any(|it| it.marks.contains(Marks::UNPARSED));
    if !is_cut && !parsed.iter().any(differs) {
        assert_eq!(plain, parsed, "the short cut and the parser disagree on {script:?}");
    }
});

fn actions(script: &str) -> Vec<Action> {
    let arguments = json!({"command": script}).to_string();
    let document = Document::parse(arguments.as_bytes(), 2).unwrap();
    classify(&Call { name: "bash", arguments: document.root() }, &Knowledge::default())
}

fn seeds() -> impl Iterator<Item = String> {
    let examples = Rule::all().flat_map(|rule| rule.refuses.iter().chain(rule.passes)).map(|it| it.to_string());
    let tables = [
        include_str!("../../filter/engine/tests/engine/shell.rs"),
        include_str!("../../filter/engine/tests/engine/shell_programs.rs"),
    ];
    let rows = tables.into_iter().flat_map(lines).filter_map(|row| Some(row.rsplit_once(" =>")?.0.trim().to_owned()));
    examples.chain(rows).chain(lines(include_str!("../../tests/data/forbidden.txt")))
}
