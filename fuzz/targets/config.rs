//! The config, descriptors, the console's tokens and grants. An input is a letter for the kind, and the text.
#![no_main]

use remit_engine::approval::{Cosigner, Envelope, Footprint, Grant, Holder, Listing};
use remit_engine::{Policy, descriptor::Store};
use remit_fuzz::engine::{DESCRIPTOR, KEY, NOW_MS, agent, claims, config, judge, policy, sign};
use remit_fuzz::{lines, sow};
use serde_json::json;

libfuzzer_sys::fuzz_target!(init: sow(seeds()), |input: &[u8]| {
    let Some((kind, bytes)) = input.split_first() else { return };
    let text = String::from_utf8_lossy(bytes);
    match kind {
        b'd' => exercise(&policy(&text)),
        b'e' => drop(Envelope::verify(&sign("JWT", bytes), &cosigner()).map(|it| check_grant(it.grant))),
        b'g' => drop(serde_json::from_slice(bytes).map(check_grant)),
        b't' => {
            let _ = text.parse::<Cosigner>();
            drop(Store::load(&[text.to_string()], &[cosigner().0], &Default::default()).report(NOW_MS));
            assert!(Listing { version: "1", nonce: "n" }.verify(&text, &cosigner(), 0).is_err(), "a forgery passed");
        }
        _ => match remit_config::load(bytes) {
            Ok(config) => exercise(&config.policy),
            Err(error) => assert!(!error.to_string().is_empty()),
        },
    }
});

fn cosigner() -> Cosigner {
    KEY.with(|key| Cosigner(key.pk))
}

fn exercise(policy: &Policy) {
    policy.health(NOW_MS);
    judge(policy, "create_issue", r#"{"repo":"acme/app","a":[{"b":1}],"c":"x","url":"https://a.test/b"}"#, None);
    judge(policy, "bash", r#"{"command":"git push --force; rm /srv/a"}"#, None);
}

/// The grant that a filter reads back allows what the one that a human made does.
fn check_grant(grant: Grant) {
    let stored = serde_json::to_string(&grant).unwrap();
    assert_eq!(serde_json::from_str::<Grant>(&stored).ok().as_ref(), Some(&grant), "{stored}");
    grant.covers(&serde_json::from_str::<Footprint>(&stored).unwrap());
}

fn seeds() -> Vec<String> {
    let grant = json!({"path:/repo/**": ["read", "write"], "host:*.a.test": ["network-egress"], "~/a/../b": ["read"]});
    let (holder, rules) = (Holder::new(&agent(), None), serde_json::from_value(grant.clone()).unwrap());
    let ucan = json!({
        "ucv": "0.10.0", "iss": cosigner().to_string(), "aud": holder.as_str(), "exp": 9, "nnc": "n",
        "cap": {"remit:resource/command:git *": {"action/execute": [{}]}},
    });
    let envelope = KEY.with(|key| Envelope { id: "e".into(), holder, grant: rules, expires: 9 }.sign(&key.sk));
    let (claims, mut dynamic) = (claims().to_string(), claims());
    dynamic["dynamic"] = true.into();
    let made = [
        format!("c{}", config(&claims)),
        format!("d{claims}"),
        format!("d{dynamic}"),
        format!("e{ucan}"),
        format!("g{grant}"),
        format!("t{envelope}"),
        format!("t{}", cosigner()),
        format!("t{}", sign(DESCRIPTOR, claims.as_bytes())),
    ];
    lines(include_str!("../seeds/config.txt")).map(|config| format!("c{config}")).chain(made).collect()
}
