use axum::Router;
use axum::http::{HeaderMap, StatusCode};
use axum::routing::post;
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use remit_demo::provider::Call;
use remit_demo::upstream::Upstream;
use remit_demo::{http, mcp};
use remit_proxy::{Envoy, resource};
use serde_json::json;

use super::{RUN, Session, ask, edit, folder, until};

fn authority(name: &str) -> CertifiedIssuer<'static, KeyPair> {
    let mut params = CertificateParams::default();
    params.distinguished_name.push(DnType::CommonName, name);
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap()
}

#[test]
fn verifies_the_chain_and_the_name_of_an_upstream() {
    let (folder, model) = (folder(), Upstream::start().unwrap());
    let (ours, theirs) = (authority("Ours"), authority("Theirs"));
    folder.write("ca.pem", &ours.pem());
    // The variable, who signs for which name, the host in the URL, and the status.
    let cases = [
        ("GOOD", &ours, "localhost", "localhost", 200),
        ("BY_ADDRESS", &ours, "127.0.0.1", "127.0.0.1", 200),
        ("OTHER_NAME", &ours, "other.test", "localhost", 503),
        ("NO_ADDRESS", &ours, "localhost", "127.0.0.1", 503),
        ("OTHER_CHAIN", &theirs, "localhost", "localhost", 503),
    ];
    let listeners = cases.map(|(variable, signer, name, ..)| {
        let key = KeyPair::generate().unwrap();
        let certificate = CertificateParams::new([name.into()]).unwrap().signed_by(&key, signer).unwrap();
        let pair = json!({"certificate_chain": {"inline_string": certificate.pem()}, "private_key": {"inline_string": key.serialize_pem()}});
        let context = json!({"common_tls_context": {"tls_certificates": [pair]}});
        let tls = resource::extension("tls", "transport_sockets.tls.v3.DownstreamTlsContext", context);
        let routes = json!({"route_config": {"virtual_hosts": [resource::virtual_host("all", "*", "model")]}});
        resource::listener(variable, http::ANY_PORT, &[], routes, Some(tls))
    });
    let files = remit_proxy::Folder::new().unwrap();
    let clusters = [resource::cluster("model", "127.0.0.1", model.address().port())];
    let bootstrap = json!({"admin": {"address": files.admin()}, "static_resources": {"listeners": listeners, "clusters": clusters}});
    let servers = Envoy::start(files, &bootstrap, 1, &[]).unwrap();

    let flags = cases.map(|(variable, _, _, host, _)| {
        format!("--upstream {variable}=https://{host}:{}", servers.address(variable).unwrap().port())
    });
    let session = Session::start(&folder, &format!("{RUN} --ca-file ca.pem {} -- ./agent", flags.join(" ")));
    for (variable, .., status) in cases {
        assert_eq!(ask(&session.env[variable], json!({"text": "Hello"})).status(), status, "{variable}");
        let arrived = servers.stats(&format!("http.{variable}.downstream_rq_total")).unwrap();
        assert_eq!(arrived.values().sum::<u64>(), u64::from(status == 200), "{variable}");
    }
    session.end().exits(0).says("requests failed to reach https://localhost").says("CERTIFICATE_VERIFY_FAILED");
}

#[test]
fn guards_a_providers_whole_host_and_forwards_nothing_else() {
    let (folder, model) = (folder(), Upstream::start().unwrap());
    // The agent's own base URL becomes the upstream.
    let session =
        Session::start(&folder, &format!("env ANTHROPIC_BASE_URL=http://{} {RUN} -- ./agent", model.address()));
    assert!(session.may_read());
    let base_url = &session.env["ANTHROPIC_BASE_URL"];
    let origin = base_url.trim_end_matches("/anthropic");
    let post = |url: String, host: &str| {
        let mut reply = http::post(&http::client(), &url, &[http::JSON, ("host", host)]).send("{}").unwrap();
        format!("{} {}", reply.status().as_u16(), reply.body_mut().read_to_string().unwrap())
    };
    let refusal = post(format!("{base_url}/v1/messages/batches"), "localhost");
    assert!(refusal.starts_with("403") && refusal.contains("an unknown endpoint at /v1/messages/batches"), "{refusal}");
    for (url, host) in [
        (format!("{origin}/v1/messages"), model.address().to_string()),
        (format!("{base_url}/v1/messages"), "rebound.test".into()),
    ] {
        let refusal = post(url, &host);
        assert!(refusal.starts_with("404") && refusal.contains("No such route"), "{refusal}");
    }
    session.end().exits(0);
}

#[test]
fn judges_mcp_calls_and_keeps_a_redirect_on_the_proxy() {
    let moved = async |headers: HeaderMap| {
        (
            StatusCode::TEMPORARY_REDIRECT,
            [("location", format!("http://{}/mcp?a=1", headers["host"].to_str().unwrap()))],
        )
    };
    let server = Upstream::serve(mcp::router().merge(Router::new().route("/old", post(moved)))).unwrap();
    let folder = folder();
    let session = Session::start(&folder, &format!("{RUN} --mcp TOOLS_URL=http://{}/mcp -- ./agent", server.address()));
    let client: ureq::Agent = ureq::Agent::config_builder().proxy(None).max_redirects(0).build().into();
    let call = |url: &str, tool| {
        http::post(&client, url, &mcp::HEADERS).send(mcp::request(&Call::new(tool, json!({"path": "a.txt"})))).unwrap()
    };
    let url = &session.env["TOOLS_URL"];
    assert!(!call(url, "read_file").body_mut().read_to_string().unwrap().contains("[remit]"));
    assert!(call(url, "write_file").body_mut().read_to_string().unwrap().contains("[remit]"));
    assert_eq!(call(&url.replace("/mcp", "/old"), "read_file").headers()["location"], "/tools-url/mcp?a=1");
    session.end().exits(0).says("0 to models, 3 to MCP servers");
}

#[test]
fn the_doctor_tells_a_guarded_path_from_the_rest() {
    let (folder, model) = (folder(), Upstream::start().unwrap());
    let session = Session::with_model(&folder, &model, "");
    let doctor = || folder.run(&format!("doctor {}", session.env["ANTHROPIC_BASE_URL"]));
    assert_eq!(doctor().exits(0).says(": guarded").err, "");
    folder.run(&format!("doctor http://{}/mcp", model.address())).exits(1).says("NOT GUARDED");
    folder.run("revoke 0").exits(0);
    doctor().exits(1).says("descriptor_revoked");
    edit(&folder, |config| config["mode"] = json!("observe"));
    until(|| doctor().out.contains("NOT ENFORCED").then_some(()));
    // A canary is no sign that the agent uses the proxy.
    session.end().exits(0).says("no model traffic");
}
