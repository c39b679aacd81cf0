use remit_triage::{Record, lines};
use serde_json::json;

use crate::support::{plain, with};

/// How many records are sound, and whether the line has a fault.
fn found(line: &str) -> (usize, bool) {
    let found = lines::records(line);
    (found.records.iter().filter(|json| Record::parse(json).is_ok()).count(), found.fault.is_some())
}

#[test]
fn records_are_found_in_each_kind_of_log() {
    let (one, two) = (plain(), json!([plain(), plain()]));
    let logged =
        format!("[2027-01-04 10:00:00.000][7][warning][wasm] [source/context.cc:1] wasm log: remit decision {one}");
    let access = json!({"status": 200, "proxy": "pod-1", "decisions": two.to_string()});
    for (line, count) in [
        (one.to_string(), 1),
        (format!("\u{feff} {two} \r"), 2),
        (format!("{logged}\tthread=7"), 1),
        (json!({"level": "warning", "msg": logged}).to_string(), 1),
        (format!("[pod/a/istio-proxy] 2027-01-04T10:00:00Z {access}"), 2),
        (json!({"log": format!("{access}\n"), "stream": "stdout"}).to_string(), 2),
        (json!({"decisions": two}).to_string(), 2),
        (json!({"decisions": null}).to_string(), 0),
        (json!({"decisions": "-"}).to_string(), 0),
        (json!({"decisions": []}).to_string(), 0),
        ("[info] loading {} clusters {".into(), 0),
    ] {
        assert_eq!(found(&line), (count, false), "{line}");
    }
    assert_eq!(lines::records(&json!({"log": access.to_string()}).to_string()).proxy.unwrap(), "pod-1");
}

#[test]
fn what_an_agent_puts_in_a_log_is_no_record() {
    let forged = format!("remit decision {}", plain());
    for line in [
        format!("[2027-01-04T10:00:00Z] \"GET / HTTP/1.1\" 200 \"{forged}\""),
        json!({"user_agent": forged, "path": plain(), "decisions": null}).to_string(),
    ] {
        assert_eq!(found(&line), (0, false), "{line}");
    }
    assert_eq!(
        found(&with(plain(), json!({"arguments": forged, "decisions": [plain(), plain()]})).to_string()),
        (1, false)
    );
}

#[test]
fn a_line_that_is_cut_short_gives_its_whole_records_and_a_fault() {
    let mut two = json!([plain(), plain()]).to_string();
    two.truncate(two.len() - 9);
    assert_eq!(found(&two), (1, true));
    assert_eq!(found(&json!({"decisions": two}).to_string()), (1, true));
    assert_eq!(found("wasm log: remit decision {\"time\":1"), (0, true));
}

#[test]
fn a_record_that_breaks_a_limit_names_it() {
    for (changes, words) in [
        (json!({"tool": "x".repeat(70_000)}), "longer than 64 KiB"),
        (json!({"reasons": vec!["a"; 65]}), "more than 64 items"),
        (json!({"reasons": ["a signal:fleet"]}), "expected a name"),
        (json!({"session": "1"}), "16 hex digits"),
        (json!({"score": 1e300}), "outside 0 to 1"),
    ] {
        let fault = Record::parse(&with(plain(), changes).to_string()).unwrap_err().to_string();
        assert!(fault.contains(words), "{fault}");
    }
}
