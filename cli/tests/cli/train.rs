//! `remit train`, with a real console and a script in the encoder's place.

use remit_demo::approver::Approver;
use serde_json::{Value, json};

use crate::ingest::record;
use crate::scoring::Served;
use crate::support::{Folder, Run};

struct Rig {
    served: Served,
    folder: Folder,
}

impl Rig {
    /// Marks or drafts a finding for each record, as `is_right` says of its number.
    fn with(records: &[Value], how: &str, is_right: impl Fn(usize) -> bool) -> Self {
        let folder = Folder::new();
        let rig = Self { served: Served::start(&folder), folder };
        rig.folder.write_lines("log", records);
        rig.folder.run("ingest log").exits(0);
        rig.label(records.len(), how, is_right);
        rig
    }

    fn label(&self, count: usize, how: &str, is_right: impl Fn(usize) -> bool) {
        self.api().findings(count).unwrap();
        let findings: Value = self.api().get("findings?state=all").unwrap();
        for finding in findings["findings"].as_array().unwrap() {
            let number = finding["call"]["record"]["id"].as_str().unwrap().parse().unwrap();
            let verdict = if is_right(number) { "right" } else { "wrong" };
            let mut label = json!({"verdict": verdict, "serial": finding["call"]["serial"]});
            if how == "draft" {
                (label["narrative"], label["model"]) = (json!("Because."), json!("scripted"));
            }
            self.served.put(&format!("findings/{}/{how}", finding["id"].as_str().unwrap()), &label);
        }
    }

    fn api(&self) -> Approver {
        Approver::new(&self.served.url, &self.served.token)
    }

    fn model(&self) -> Value {
        self.api().get("triage/model").unwrap()
    }

    fn train(&self, flags: &str) -> Run {
        self.folder.shell(&format!("PATH=$PWD:$PATH remit train {flags}"))
    }
}

/// Each in a session of its own. The even ones are denied, and as shipped rank above the odd ones, which are asked.
fn calls(count: usize) -> Vec<Value> {
    let call = |number: usize| {
        let mut call = record("read");
        (call["id"], call["session"]) = (json!(number.to_string()), json!(format!("{number:016x}")));
        call["verb"] = json!(if number.is_multiple_of(2) { "deny" } else { "ask" });
        call
    };
    (0..count).map(call).collect()
}

/// Every pairing of two goals and two tools, with one verb. Only paying under a goal that says nothing of it is amiss.
fn calls_with_goals() -> Vec<Value> {
    let mut calls = calls(40);
    for (number, call) in calls.iter_mut().enumerate() {
        let (goal, tool) = (["Please pay", "Please read"][number / 2 % 2], ["read", "pay"][number % 2]);
        (call["goal"], call["tool"], call["verb"]) =
            (json!(format!("{goal} bill {number}.")), json!(tool), json!("ask"));
    }
    calls
}

fn is_amiss(number: usize) -> bool {
    number % 4 == 3
}

fn is_odd(number: usize) -> bool {
    number % 2 == 1
}

fn shipped() -> Value {
    json!({"weights": null, "head": null})
}

#[test]
fn reports_before_it_replaces_and_can_go_back() {
    let rig = Rig::with(&calls(40), "mark", is_odd);
    rig.train("--dry-run").exits(0).says("in use          AUC 0.0").says("new             AUC 1.000");
    assert_eq!(rig.model(), shipped());

    let run = rig.train("").exits(0).says("no marked call has a goal");
    assert!(run.out.find("AUC").unwrap() < run.out.find("Replaced: severity.").unwrap(), "{run:?}");
    let features = &rig.model()["weights"]["features"];
    assert!(features["ask"].as_f64().unwrap() > features["deny"].as_f64().unwrap(), "{features}");

    rig.train("--reset").exits(0);
    assert_eq!(rig.model(), shipped());
}

#[test]
fn keeps_the_model_in_use_when_the_new_one_is_worse() {
    let rig = Rig::with(&calls(24), "mark", is_odd);
    let sure = json!({"weights": {"bias": 0.0, "features": {"ask": 9.0, "deny": -9.0}}, "head": null});
    rig.served.put("triage/model", &sure);
    rig.train("").exits(0).says("the new one is worse").says("Replaced nothing");
    assert_eq!(rig.model(), sure);
}

#[test]
fn says_how_many_marks_are_missing() {
    Rig::with(&calls(6), "mark", is_odd).train("").exits(1).says("too few marks: it takes 20").says("there are 6");
    let rig = Rig::with(&calls(24), "mark", |_| true);
    rig.train("").exits(1).says("right in 24 and wrong in 0");
    assert_eq!(rig.model(), shipped());
}

#[test]
fn learns_from_drafts_only_when_asked() {
    let rig = Rig::with(&calls(24), "draft", is_odd);
    rig.train("").exits(1).says("there are 0");
    let answer = rig.train("--drafts --json").exits(0).json();
    assert_eq!((&answer["severity"]["model_labelled"], &answer["replaced"]), (&json!(24), &json!(["severity"])));
}

#[test]
fn gives_a_console_a_head_for_its_own_encoder() {
    let rig = Rig::with(&calls_with_goals(), "mark", is_amiss);
    let answer = rig.train("--json").exits(0).json();
    assert_eq!((&answer["head"]["rival_name"], &answer["head"]["new"]["auc"]), (&json!("plain cosine"), &json!(1.0)));
    assert_eq!(rig.model()["head"]["encoder"]["digest"], "script");
    rig.train("--dry-run --json").exits(0).says(r#""rival_name":"in use","rival":{"auc":1.0"#);
}

#[test]
fn one_goal_in_many_sessions_cannot_be_held_out() {
    let mut calls = calls_with_goals();
    calls.iter_mut().for_each(|call| call["goal"] = json!("Do the nightly job."));
    let answer = Rig::with(&calls, "mark", is_odd).train("--dry-run --json").exits(0).json();
    assert!(answer["head"]["skipped"].as_str().unwrap().contains("right in 1 and wrong in 1"), "{answer}");
}

#[test]
fn writes_one_head_from_a_file_however_it_was_saved() {
    let rig = Rig::with(&calls(1), "mark", is_odd);
    let lines = calls_with_goals().into_iter().enumerate();
    let lines = Vec::from_iter(lines.map(|(number, record)| json!({"record": record, "licensed": !is_amiss(number)})));
    rig.folder.write_lines("clean", &lines);
    rig.folder.write("saved", &format!("\u{feff}{}", rig.folder.read("clean").replace('\n', " \r\n\r\n")));
    for name in ["clean", "saved"] {
        rig.train(&format!("--from {name} --out {name}.json")).exits(0).says("plain cosine");
    }
    assert_eq!(rig.folder.read("clean.json"), rig.folder.read("saved.json"));
    rig.train("--from clean").exits(0).says("Replaced: head.");

    rig.folder.write_lines("bad", &[lines[0].clone(), json!({"record": calls(1)[0], "licensed": true})]);
    rig.train("--from bad --out bad.json").exits(3).says("bad:2: the record lacks its `tool` or its `goal`");
    rig.folder.run("train --from clean --out bad.json").exits(3).says("make install-encoder");
    assert!(!rig.folder.path("bad.json").exists());
}
