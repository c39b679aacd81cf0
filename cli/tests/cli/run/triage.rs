use remit_demo::upstream::Upstream;
use serde_json::json;

use super::{Session, folder, is_allowed};

#[test]
fn the_last_call_reaches_triage_and_the_summary_tells_of_its_finding() {
    let (folder, model) = (folder(), Upstream::start().unwrap());
    let session = Session::with_model(&folder, &model, "--state 'the state'");
    assert!(session.may_read());
    assert!(!is_allowed(&session.call("write_file", json!({"path": "a.txt"}))));
    session.end().exits(0).says("findings to review: 1; `remit serve --state 'the state'` shows them");

    let state = remit_console::StateFolder { path: folder.path("the state"), given: Default::default() };
    let options = remit_console::Options::new(folder.path("remit.json"));
    let _console =
        remit_console::Console::start(remit_console::Options { state, listen: remit_demo::http::ANY_PORT, ..options })
            .unwrap();
    folder.run("ingest --state 'the state' .remit/decisions.jsonl").exits(0).says("0 kept, 2 repeated");
}

#[test]
fn a_run_goes_on_when_triage_is_broken() {
    let (folder, model) = (folder(), Upstream::start().unwrap());
    std::fs::create_dir(folder.path(".remit")).unwrap();
    folder.write(".remit/triage.db", &"not a database".repeat(1000));
    let session = Session::with_model(&folder, &model, "");
    assert!(session.may_read());
    session.end().exits(0).says("1 allowed").says("triage may lack some records").says("remit ingest ");
}
