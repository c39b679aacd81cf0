use std::fs;

use ed25519_compact::{KeyPair, Seed};
use remit_engine::descriptor;
use serde_json::{Value, json};

use crate::rig::{Rig, START, bot};

on_both_databases![loosening_takes_the_admin_token_as_a_bearer, reload_reports_on_each_descriptor];

fn loosening_takes_the_admin_token_as_a_bearer(rig: Rig) {
    let config = |drift| format!("{{ \"mode\":\"enforce\", \"intent_descriptor\": {{\"on_intent_drift\": {drift}}} }}");
    fs::write(&rig.options.config, config(r#"{"deny": 0.6, "kill": 7}"#)).unwrap();
    let own = rig.account("lead", "admin");
    let (cookie, csrf) = rig.log_in(&own);
    let set = |token: Option<&str>, thresholds: Value| {
        let bearer = token.map(|token| format!("Bearer {token}"));
        let mut headers = vec![("cookie", &*cookie), ("x-remit-csrf", &*csrf)];
        headers.extend(bearer.as_deref().map(|bearer| ("authorization", bearer)));
        rig.send("PUT /api/v1/thresholds", &headers, &thresholds)
    };
    set(None, json!({"deny": 0.5, "kill": 0.9})).is(200);
    set(None, json!({"deny": 0.5, "kill": 1.5})).refuses(422, "from 0 to 1");
    set(None, json!({"deny": 0.5})).refuses(403, "removes kill");
    set(Some(&own), json!({"deny": 0.6, "kill": 0.9})).refuses(403, "raises deny from 0.5 to 0.6");
    set(Some(&rig.console.filter_token), json!({})).is(401);
    assert_eq!(rig.get("/thresholds")["thresholds"], json!({"ask": null, "deny": 0.5, "kill": 0.9}));

    set(Some(&rig.console.admin_token), json!({})).is(200);
    assert_eq!(fs::read_to_string(&rig.options.config).unwrap(), config("{}"));
    set(None, json!({"ask": 0.5})).refuses(403, "a score of 0.7 would get ask instead of deny");

    let [changed, refused] = ["lead thresholds.changed", "lead thresholds.refused"];
    assert_eq!(rig.audited()[2..], [changed, refused, refused, changed, refused]);
    let loosened = &rig.get("/audit")["entries"][1]["detail"];
    assert_eq!((&loosened["before"]["deny"], &loosened["loosens"]), (&json!(0.5), &json!("it removes deny")));
}

fn reload_reports_on_each_descriptor(rig: Rig) {
    let reload = || rig.admin("POST /intent-descriptors/reload", Value::Null);
    reload().refuses(409, "cannot read the config");
    fs::write(&rig.options.config, r#"{"mdoe": 1}"#).unwrap();
    reload().refuses(409, "mdoe");

    let [issuer, forger] = [1, 2].map(|seed| KeyPair::from_seed(Seed::new([seed; 32])));
    let sign = |key: &KeyPair| {
        let claims = json!({
            "v": 1, "jti": "d", "nbf": START, "exp": START + 60, "agent": bot(), "purpose": "Audit", "access_mode": "read_only",
        });
        descriptor::sign(&serde_json::from_value(claims).unwrap(), &key.sk)
    };
    let config = json!({
        "identity": {"source": "static", "agent_type": "bot", "subject": "/opt/bot"},
        "intent_descriptor": {
            "enabled": true, "trusted_pubkey": hex::encode(*issuer.pk), "descriptors": [sign(&issuer), sign(&forger), "x"],
        },
    });
    fs::write(&rig.options.config, format!("\u{feff}{config}\r\n")).unwrap();
    let report = reload().is(200);
    let rows = &report["descriptors"];
    assert_eq!([0, 1, 2].map(|row| rows[row]["status"].clone()), ["bound", "rejected", "rejected"]);
    assert!(report["ok"] == false && rows[1]["reason"].as_str().unwrap().contains("bad signature"));
    assert_eq!((&rows[0]["claims"]["purpose"], &rows[1]["claims"]), (&json!("Audit"), &Value::Null));
    rig.advance(60);
    assert_eq!(rig.get("/intent-descriptors")["descriptors"][0]["status"], "expired");
    assert_eq!(rig.audited(), ["admin descriptors.checked"]);
}
