//! The reader against `serde_json`, and on the keys that `serde_json` would merge.
#![cfg(test)]

use proptest::{prelude::*, test_runner::RngSeed};
use remit_json::{Ambiguous, Document, Error, Kind, Nesting, Value};
use serde_json::{Value as Tree, json};

fn tree(value: Value) -> Tree {
    match value.kind() {
        Kind::Null => Tree::Null,
        Kind::Bool => json!(value.as_bool().unwrap()),
        Kind::Number => serde_json::from_str(value.raw()).unwrap(),
        Kind::String => json!(value.as_str().unwrap()),
        Kind::Array => value.items().map(tree).collect(),
        Kind::Object => value.members().map(|(key, value)| (key, tree(value))).collect(),
    }
}

fn text() -> impl Strategy<Value = String> {
    let string = r#""([a-c é😀]{1,20}|\\["\\/bfnrt]|\\u00[0-7][0-9a-fA-F]|\\ud83d\\uDE00){0,6}""#;
    let scalar = prop_oneof![string, "null|true|false", r"-?(0|[1-9][0-9]{0,5})(\.[0-9]{1,3})?([eE][+-]?[0-9])?"];
    scalar.prop_recursive(4, 24, 4, move |inner| {
        let members = (string, "[ \n]?", inner.clone()).prop_map(|(key, space, value)| format!("{key}{space}:{value}"));
        prop_oneof![
            prop::collection::vec(inner, 0..4).prop_map(|items| format!("[{}]", items.join(" ,"))),
            prop::collection::vec(members, 0..4).prop_map(|members| format!("{{ {}}}", members.join(","))),
        ]
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 1000, failure_persistence: None, ..Default::default() })]

    #[test]
    fn reads_what_serde_json_reads(text in text()) {
        let document = Document::parse(text.as_bytes(), 128).unwrap();
        prop_assert_eq!(tree(document.root()), serde_json::from_str::<Tree>(&text).unwrap());
    }

    #[test]
    fn ends_long_strings_where_serde_json_does(body in r#"(a{1,40}|\\\\|\\\\|\\["nrt]|\\u00e9){0,60}[\\"x\n]{0,3}(\\\\){0,70}"#) {
        let text = format!("\"{body}\"");
        let read = Document::parse(text.as_bytes(), 1).ok().map(|document| document.root().as_str().unwrap().into_owned());
        prop_assert_eq!(read, serde_json::from_str::<String>(&text).ok());
    }

    #[test]
    fn closes_a_value_where_serde_json_does_however_it_is_cut(
        inner in text(),
        string in r#"([\[\]{}a]{1,40}|\\\\|\\"){0,12}"#,
        size in 1..150usize,
    ) {
        let text = format!(r#"["{string}",{inner}]{{"next":"]"}}"#);
        let mut values = serde_json::Deserializer::from_str(&text).into_iter::<Tree>();
        values.next().unwrap().unwrap();
        let mut nesting = Nesting::default();
        let end = text.as_bytes().chunks(size).enumerate().find_map(|(at, chunk)| Some(at * size + nesting.close(chunk)?));
        prop_assert_eq!(end, Some(values.byte_offset()));
    }

    #[test]
    fn finds_the_repeats_that_serde_json_merges(keys in prop::collection::vec(r"([aAbBq1]|\\u0061|\\u0042){0,2}", 0..4)) {
        let object = |keys: &[String]| {
            let members: Vec<_> = keys.iter().enumerate().map(|(at, key)| format!(r#""{key}":{at}"#)).collect();
            format!("{{{}}}", members.join(","))
        };
        let text = object(&keys);
        let merged: serde_json::Map<_, _> = serde_json::from_str(&text).unwrap();
        let folded: std::collections::BTreeSet<_> = merged.keys().map(|key| key.to_lowercase()).collect();
        let document = Document::parse(text.as_bytes(), 1).unwrap();
        prop_assert_eq!(document.root().repeated_key().is_some(), merged.len() < keys.len());
        prop_assert_eq!(document.root().case_variant_key().is_some(), folded.len() < keys.len());
    }

    #[test]
    fn rejects_what_serde_json_rejects(text in text(), at: prop::sample::Index, patch in r#"[\]\[{}",:\\u0e.\-\x01 ]?"#) {
        let mut bytes = text.into_bytes();
        let at = at.index(bytes.len());
        bytes.splice(at..=at, patch.bytes());
        // Skipping a value checks its grammar alone, as this reader does.
        let valid = str::from_utf8(&bytes).is_ok_and(|text| serde_json::from_str::<serde::de::IgnoredAny>(text).is_ok());
        prop_assert_eq!(Document::parse(&bytes, 128).is_ok(), valid);
    }
}

fn field(text: &str, name: &str) -> Result<Option<String>, Ambiguous> {
    let document = Document::parse(text.as_bytes(), 8).unwrap();
    Ok(document.root().field(name)?.map(|value| value.raw().to_owned()))
}

#[test]
fn finds_escaped_keys_and_harmless_repeats() {
    assert_eq!(field(r#"{"\u006eame":1}"#, "name"), Ok(Some("1".into())));
    assert_eq!(field(r#"{"name":1,"name":1}"#, "name"), Ok(Some("1".into())));
    assert_eq!(field(r#"{"name":null,"names":1}"#, "name"), Ok(None));
}

#[test]
fn refuses_keys_that_clients_read_differently() {
    for text in [r#"{"sink":1,"sink":2}"#, r#"{"sink":null,"sink":2}"#, r#"{"Sink":1}"#, r#"{"ſin\u212a":1}"#] {
        assert_eq!(field(text, "sink"), Err(Ambiguous("sink".into())), "{text}");
    }
}

#[test]
fn finds_repeats_at_depth_and_case_variants_at_the_top() {
    let document = Document::parse(br#"{"a":[{"k":1,"j":0,"\u006b":2}],"A":0}"#, 8).unwrap();
    assert_eq!(document.root().repeated_key().as_deref(), Some("k"));
    assert_eq!(document.root().case_variant_key().as_deref(), Some("a"));
}

#[test]
fn names_the_cause() {
    let error = |text: &[u8]| Document::parse(text, 2).unwrap_err();
    assert_eq!(error(b"[[[]]]"), Error::TooDeep(2));
    assert_eq!(error(br#"{"a":"b\u12"#), Error::CutOff);
    assert_eq!(error(b"[1,]"), Error::Malformed(3));
    assert_eq!(error(b"\"\xff\""), Error::Encoding);
}

#[test]
fn replaces_half_a_surrogate_pair() {
    let document = Document::parse(br#""a\ud83d\u0041\ude00""#, 1).unwrap();
    assert_eq!(document.root().as_str().unwrap(), "a\u{fffd}A\u{fffd}");
}
