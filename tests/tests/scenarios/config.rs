//! Loading the plugin config.

use anyhow::Result;
use remit_tests::{Host, Setup, agent, stories};
use serde_json::json;

use crate::{call_tool, still_serves};

stories! {
    a_bad_config_is_rejected_and_the_log_names_the_place,
    a_threshold_out_of_range_is_dropped_with_a_warning,
}

fn a_bad_config_is_rejected_and_the_log_names_the_place(host: &Host) -> Result<()> {
    for (changes, place) in [
        (json!({"intent_descriptor": {"on_intent_drift": {"denny": 0.5}}}), "intent_descriptor.on_intent_drift"),
        (json!({"limits": {"json_depth": "deep"}}), "limits.json_depth"),
        (json!({"intent_descriptor": {"enabled": null}}), "intent_descriptor.enabled"),
    ] {
        let error = host.start(&Setup::new(agent::config_with(changes))).err().expect("the proxy started");
        assert!(error.to_string().contains(place), "{error}");
    }
    Ok(())
}

fn a_threshold_out_of_range_is_dropped_with_a_warning(host: &Host) -> Result<()> {
    // Istio sends every number as a double.
    let changes = json!({"intent_descriptor": {"on_intent_drift": {"kill": 95.0}}, "limits": {"json_depth": 64.0}});
    let proxy = host.start(&Setup::new(agent::config_with(changes)))?;
    assert!(proxy.log()?.iter().any(|line| line.contains("on_intent_drift.kill: 95 is outside [0, 1]")));
    assert_eq!(call_tool(&proxy, &agent::fetch_metadata())?.recorded("verb"), ["deny"]);
    Ok(())
}

#[test]
fn a_rejected_update_leaves_the_old_config_and_a_good_one_applies() -> Result<()> {
    let proxy = Host::harness().start(&Setup::new(agent::config()))?;
    assert!(proxy.with_harness(|harness| harness.configure(b"{"))?.is_err());
    still_serves(&proxy)?;
    let without_descriptors = agent::config_for(&[], json!({})).to_string();
    proxy.with_harness(|harness| harness.configure(without_descriptors.as_bytes()))??;
    assert_eq!(call_tool(&proxy, &agent::read())?.recorded("verb"), ["deny"]);
    Ok(())
}
