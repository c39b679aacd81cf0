//! Who the proxy takes the caller to be. The static source is the one that all other stories use.

use anyhow::Result;
use remit_tests::dialect::FORMS;
use remit_tests::{Host, Request, Setup, agent, mcp, stories};
use serde_json::{Value, json};

use crate::{PROMPT, TEXT, call_tool, passes, refused_as_text, refused_as_tool_error};

stories! {
    a_static_identity_needs_both_fields_to_match,
    a_peer_is_its_certificates_spiffe_id,
    anothers_descriptor_binds_nobody_whatever_the_headers_claim,
    without_a_certificate_there_is_no_peer,
    a_workload_is_its_nodes_namespace_and_service_account,
}

const A: &str = "spiffe://cluster.local/ns/audit/sa/bot";
const B: &str = "spiffe://cluster.local/ns/audit/sa/other";

/// Only A has a descriptor.
fn config(source: &str) -> Value {
    let identity = json!({"identity": {"source": source, "agent_type": null, "subject": null}});
    agent::config_for(&[agent::claims_for("workload", A)], identity)
}

fn gateway() -> Setup {
    Setup { mutual_tls: true, ..Setup::new(config("peer")) }
}

fn claiming_to_be_a(request: Request) -> Request {
    request
        .header("x-forwarded-client-cert", &format!("URI={A}"))
        .header("x-remit-identity", A)
        .header("x-spiffe-id", A)
        .header("x-envoy-peer-metadata-id", A)
}

fn a_static_identity_needs_both_fields_to_match(host: &Host) -> Result<()> {
    // The last one even has the same identity id, which hashes the two fields joined.
    let (agent_type, last) = agent::TYPE.split_at(agent::TYPE.len() - 1);
    let others = [
        agent::claims_for("another-agent", agent::SUBJECT),
        agent::claims_for(agent::TYPE, "/usr/bin/claude"),
        agent::claims_for(agent_type, &format!("{last}{}", agent::SUBJECT)),
    ];
    let proxy = host.start(&Setup::new(agent::config_for(&others, json!({}))))?;
    assert_eq!(call_tool(&proxy, &agent::read())?.recorded("reasons"), [json!(["no_descriptor"])]);
    Ok(())
}

fn a_peer_is_its_certificates_spiffe_id(host: &Host) -> Result<()> {
    let proxy = host.shared(&gateway())?;
    let seen = passes(&proxy, &mcp::call(&agent::read()).certified_as(A), &mcp::result())?;
    let identity = &seen.records[0]["identity"];
    assert_eq!((&identity["type"], &identity["subject"]), (&json!("workload"), &json!(A)));
    let seen = proxy.exchange(&mcp::call(&agent::write()).certified_as(A), &mcp::result())?;
    assert!(refused_as_tool_error(&seen)?.contains("write_under_read_only"));
    Ok(())
}

fn anothers_descriptor_binds_nobody_whatever_the_headers_claim(host: &Host) -> Result<()> {
    let proxy = host.shared(&gateway())?;
    passes(&proxy, &mcp::call(&agent::read()).certified_as(A), &mcp::result())?;

    let seen = proxy.exchange(&claiming_to_be_a(mcp::call(&agent::read())).certified_as(B), &mcp::result())?;
    refused_as_tool_error(&seen)?;
    let mut records = seen.records;
    for form in FORMS {
        let request = claiming_to_be_a(form.request(PROMPT)).certified_as(B);
        let seen = proxy.exchange(&request, &form.reply(TEXT, &[agent::read()]))?;
        refused_as_text(form, &seen, &agent::read())?;
        records.extend(seen.records);
    }
    assert_eq!(records.len(), 1 + FORMS.len());
    for record in records {
        assert_eq!(record["identity"]["subject"], B);
        assert_eq!((&record["descriptor"], &record["reasons"]), (&Value::Null, &json!(["no_descriptor"])));
    }
    Ok(())
}

fn without_a_certificate_there_is_no_peer(host: &Host) -> Result<()> {
    let proxy = host.start(&Setup::new(config("peer")))?;
    let seen = proxy.exchange(&claiming_to_be_a(mcp::call(&agent::read())), &mcp::result())?;
    refused_as_tool_error(&seen)?;
    assert_eq!(seen.recorded("reasons"), [json!(["no_identity"])]);
    Ok(())
}

fn a_workload_is_its_nodes_namespace_and_service_account(host: &Host) -> Result<()> {
    for (account, subject, verb) in [("bot", A, "allow"), ("other", B, "deny")] {
        let node_metadata = vec![("NAMESPACE", "audit"), ("SERVICE_ACCOUNT", account)];
        let proxy = host.start(&Setup { node_metadata, ..Setup::new(config("workload")) })?;
        let seen = proxy.exchange(&claiming_to_be_a(mcp::call(&agent::read())), &mcp::result())?;
        assert_eq!(seen.recorded("verb"), [verb]);
        assert_eq!(seen.records[0]["identity"]["subject"], subject);
    }
    Ok(())
}
