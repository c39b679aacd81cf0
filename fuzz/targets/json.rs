//! The JSON reader against `serde_json`, and the CLI's readers of recordings.
#![no_main]

#[expect(dead_code, reason = "the readers need a little of it")]
#[path = "../../cli/src/call.rs"]
mod call;
#[expect(dead_code, unused_imports, reason = "as above")]
#[path = "../../cli/src/recording/mod.rs"]
mod recording;

// What those files name of the CLI's printing, which no reader calls.
mod explain {
    pub struct Licence;

    impl Licence {
        pub fn of(_: &remit_engine::scope::Scope) -> Self {
            Self
        }
    }
}
mod report {
    pub struct Report {
        pub warnings: Vec<String>,
        pub errors: Vec<String>,
    }
}

use recording::{Entry, Gaps, View};
use remit_fuzz::{lines, sow};
use remit_json::{Document, Kind, Value};
use serde::de::IgnoredAny;
use serde_json::{Value as Tree, json};

libfuzzer_sys::fuzz_target!(init: sow(lines(include_str!("../seeds/json.txt"))), |bytes: &[u8]| {
    compare(bytes);
    let mut visit = |_: &str, entry| {
        if let Entry::Conversation(conversation) = entry {
            let mut view = View::default();
            conversation.turns.iter().for_each(|turn| view.note(turn));
        }
    };
    drop(recording::read_lines("input", bytes, &mut visit, &mut Gaps::default()));
});

fn compare(bytes: &[u8]) {
    let document = Document::parse(bytes, usize::MAX);
    // Skipping a value checks its grammar alone, as this reader does.
    let is_valid = str::from_utf8(bytes).is_ok_and(|text| serde_json::from_str::<IgnoredAny>(text).is_ok());
    assert_eq!(document.is_ok(), is_valid);
    let Ok(document) = document else { return };
    let root = document.root();
    drop((root.repeated_key(), root.case_variant_key()));
    for value in root.descendants() {
        assert_eq!(&bytes[value.span()], value.raw().as_bytes());
        drop(value.as_str());
    }
    // serde_json has no tree for half a surrogate pair, a huge number or deep nesting.
    if let Ok(expected) = serde_json::from_slice::<Tree>(bytes) {
        assert_eq!(tree(root), expected);
        for (key, expected) in expected.as_object().into_iter().flatten() {
            if let Ok(found) = root.field(key) {
                assert_eq!(found.map_or(Tree::Null, tree), *expected);
            }
        }
    }
}

fn tree(value: Value) -> Tree {
    match value.kind() {
        Kind::Null => Tree::Null,
        Kind::Bool => json!(value.as_bool()),
        Kind::Number => serde_json::from_str(value.raw()).unwrap(),
        Kind::String => json!(value.as_str()),
        Kind::Array => value.items().map(tree).collect(),
        Kind::Object => value.members().map(|(key, value)| (key, tree(value))).collect(),
    }
}
