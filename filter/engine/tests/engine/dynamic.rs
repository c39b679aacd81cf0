//! Risk rules, declared intents and Cedar.

use std::net::IpAddr;

use remit_engine::approval::{Envelope, Holder, Needs, Surroundings};
use remit_engine::dynamic::{Coherence, Policies};
use remit_engine::session::{Key, Memory};
use remit_engine::{Call, Decision, Facts};
use remit_json::Document;
use serde_json::{Value, json};

use crate::support::{EXP, Guard, agent, verdict};

#[derive(Default)]
struct Proxy {
    envelopes: Vec<Envelope>,
    intent: Option<String>,
    checks_coherence: bool,
}

impl Surroundings for Proxy {
    fn envelopes(&self) -> Vec<&Envelope> {
        self.envelopes.iter().collect()
    }

    fn declared_intent(&self) -> Option<&str> {
        self.intent.as_deref()
    }

    fn address(&self) -> Option<IpAddr> {
        Some([10, 1, 2, 3].into())
    }

    fn checks_coherence(&self) -> bool {
        self.checks_coherence
    }
}

impl Proxy {
    fn granting(grants: &[Value]) -> Self {
        let envelope = |grant: &Value| Envelope {
            id: "e".into(),
            holder: Holder::new(&agent(), None),
            grant: serde_json::from_value(grant.clone()).unwrap(),
            expires: EXP,
        };
        Self { envelopes: grants.iter().map(envelope).collect(), ..Self::default() }
    }

    fn judge(&self, guard: &Guard, name: &str, arguments: Value) -> Decision {
        let (text, session) = (arguments.to_string(), || Key::new(None, None, None));
        let facts = Facts { goal: None, identity: guard.identity.as_ref(), now_ms: guard.now_ms, session: &session };
        let document = Document::parse(text.as_bytes(), 128).unwrap();
        guard.policy.judge_in(self, &Call { name, arguments: document.root() }, &facts, &mut Memory::default())
    }
}

fn guard() -> Guard {
    Guard::new(json!({"dynamic": true}))
}

fn under(policies: &str) -> Guard {
    let mut guard = guard();
    guard.policy.dynamic.policies = Some(Policies::new(policies).unwrap());
    guard
}

fn grade(decision: &Decision) -> String {
    let rules = decision.risk_rules.iter().map(|rule| rule.id);
    decision.risk.map(|risk| risk.name()).into_iter().chain(rules).collect::<Vec<_>>().join(" ")
}

fn needs(decision: &Decision) -> Needs {
    decision.petition.as_ref().unwrap().needs
}

#[test]
fn grades_calls() {
    let shell = |command| ("bash", json!({"command": command}));
    for ((name, arguments), expected) in [
        (shell("git status && cat README.md"), "low"),
        (("web_fetch", json!({"url": "https://example.com"})), "low"),
        (("list_org_members", json!({})), "low"),
        (shell("kubectl get rolebindings"), "low"),
        (shell("cat api_token.txt"), "medium secret_name"),
        (shell("cargo test"), "medium write"),
        (("frobnicate", json!({})), "medium write"),
        (shell("cat ~/.aws/credentials"), "high sensitive_path"),
        (("add_org_member", json!({"user": "u1"})), "high org_admin write"),
        (shell("aws iam attach-user-policy --user-name u1"), "high org_admin write"),
    ] {
        assert_eq!(grade(&guard().judge(name, arguments.clone())), expected, "{name} {arguments}");
    }
    assert_eq!(grade(&Guard::new(json!({})).judge("write_file", json!({"path": "a"}))), "");
}

#[test]
fn medium_risk_takes_either_backing_and_high_risk_an_envelope() {
    let (write, secret) = (json!({"path": "/repo/a"}), json!({"path": "/repo/.env"}));
    assert_eq!(verdict(&guard().read("/repo/a")), "allow");
    assert_eq!(needs(&guard().judge("write_file", write.clone())), Needs::default());
    assert_eq!(needs(&guard().judge("read_file", secret.clone())), Needs { envelope: true, human: false });

    let mut proxy = Proxy::granting(&[json!({"/repo/**": ["read", "write"]})]);
    assert_eq!(verdict(&proxy.judge(&guard(), "write_file", write)), "allow");
    assert_eq!(verdict(&proxy.judge(&guard(), "read_file", secret.clone())), "allow");
    proxy.envelopes[0].expires = guard().now_ms / 1000;
    assert_eq!(verdict(&proxy.judge(&guard(), "read_file", secret)), "ask step_up");
}

#[test]
fn an_envelope_lifts_no_deny() {
    let all = Proxy::granting(&[json!({"**": ["read", "write", "delete", "execute"]})]);
    assert_eq!(verdict(&all.judge(&guard(), "bash", json!({"command": "rm -rf /"}))), "deny forbidden");
}

#[test]
fn hours_follow_the_operators_clock() {
    // 1970-01-19 was a Monday.
    let at = |hours: Value, hour: u64| {
        let mut guard = guard();
        guard.policy.dynamic.hours = Some(serde_json::from_value(hours).unwrap());
        guard.now_ms = (18 * 24 + hour) * 3_600_000;
        grade(&guard.read("a")) == "low"
    };
    let office = json!({"days": ["Mon ", "tuesday"], "from": "9:00", "to": "17:30", "utc_offset": "-05:00"});
    assert_eq!([13, 14, 22, 23, 38, 62].map(|hour| at(office.clone(), hour)), [false, true, true, false, true, false]);
    let night = json!({"days": ["mon"], "from": "22:00", "to": "06:00"});
    assert_eq!([3, 22, 29, 30, 46].map(|hour| at(night.clone(), hour)), [false, true, true, false, false]);
    assert!([0, 12, 23].iter().all(|hour| at(json!({"from": "00:00", "to": "24:00"}), *hour)));
}

#[test]
fn the_latest_envelopes_set_the_pattern() {
    let proxy = Proxy::granting(&[json!({"/repo/src/a.rs": ["write"]}), json!({"/data/**": ["write"]})]);
    let mut guard = guard();
    let read = |guard: &Guard, path| grade(&proxy.judge(guard, "read_file", json!({"path": path})));
    assert_eq!(
        ["/repo/README.md", "/data/x", "b.rs", "/srv/x"].map(|it| read(&guard, it)),
        ["low", "low", "low", "medium out_of_pattern"]
    );
    assert_eq!(grade(&proxy.judge(&guard, "web_fetch", json!({"url": "https://example.com"}))), "low");
    guard.policy.dynamic.recent_envelopes = 1;
    assert_eq!(read(&guard, "/data/x"), "medium out_of_pattern");
}

#[test]
fn a_declared_intent_owns_up_to_the_whole_call() {
    let mail = ("send_email", json!({"to": "ops@acme.test", "body": "Done"}));
    let fetch = ("web_fetch", json!({"url": "https://docs.example.com/a"}));
    let copy = ("bash", json!({"command": "cp /repo/a /tmp/b"}));
    for ((name, arguments), action, resource, covers) in [
        (&mail, json!("send"), json!("ops@acme.test"), true),
        (&mail, json!("send_email"), json!("*@acme.test"), true),
        (&mail, json!("send"), json!("sales@acme.test"), false),
        (&mail, json!("read"), json!("**"), false),
        (&fetch, json!("http.get"), json!("https://docs.example.com/a"), true),
        (&fetch, json!("http.get"), json!("example.com"), false),
        (&copy, json!("write"), json!(["/repo/**", "/tmp/b"]), true),
        (&copy, json!("write"), json!("/tmp/b"), false),
        (&copy, json!([]), json!("**"), false),
    ] {
        let intent = json!({"action": action, "resource": resource}).to_string();
        let decision =
            Proxy { intent: Some(intent.clone()), ..Proxy::default() }.judge(&guard(), name, arguments.clone());
        assert_eq!(!verdict(&decision).contains("intent_mismatch"), covers, "{intent} for {arguments}");
    }
}

#[test]
fn a_no_from_the_model_needs_a_human_even_under_an_envelope() {
    let intent = json!({"action": "write", "resource": "**", "purpose": "Fix it"}).to_string();
    let proxy = Proxy { intent: Some(intent), checks_coherence: true, ..Proxy::granting(&[json!({"**": ["write"]})]) };
    let guard = guard();
    let unanswered = proxy.judge(&guard, "write_file", json!({"path": "a"}));
    assert_eq!(verdict(&unanswered), "ask coherence_unavailable");
    let conclude = |answer| guard.policy.conclude(*unanswered.inquiry.clone().unwrap(), answer);
    assert_eq!(verdict(&conclude(Coherence::Yes(90))), "allow");
    assert_eq!(needs(&conclude(Coherence::No)), Needs { envelope: false, human: true });
    assert_eq!(needs(&conclude(Coherence::Yes(50))), Needs { envelope: false, human: true });
}

#[test]
fn policies_see_every_key() {
    let policy = r#"permit (principal, action == Action::"read", resource) when {
        principal.type == "claude-code" && principal.subject like "*/claude" && resource.kind == "path"
        && resource.name like "/repo/*" && context.tool == "read_file" && context.purpose == "" && !context.cosigner
        && !context.envelope_active && context.intent_risk == "low" && context.coherence_score == 100
        && context.ip.isInRange(ip("10.0.0.0/8")) && context.now.epoch == 1500000 && context.now.hour == 8
        && context.now.day_of_week == "sunday" && context.now.iso == "1970-01-18T08:40:00+00:00" };"#;
    let mut guard = under(policy);
    let read = |guard: &Guard, path| verdict(&Proxy::default().judge(guard, "read_file", json!({"path": path})));
    assert_eq!(read(&guard, "/repo/a"), "deny policy_forbids", "the address is withheld");
    guard.policy.dynamic.trust_proxy = true;
    assert_eq!([read(&guard, "/repo/a"), read(&guard, "/srv/a")], ["allow", "deny policy_forbids"]);
}

#[test]
fn a_policy_that_fails_refuses_the_call() {
    let policies = "permit (principal, action, resource);
        forbid (principal, action, resource) when { context.now.epoch * 9223372036854775807 > 0 };";
    assert_eq!(verdict(&under(policies).read("a")), "deny policy_error");
}

#[test]
fn policies_are_validated_at_load() {
    let when = |condition| format!("permit (principal, action, resource) when {{ {condition} }};");
    for (source, cause) in [
        (when("context.coherence_score >= 0.8"), "unexpected token"),
        (when("context.intent_rsik == \"low\""), "intent_rsik"),
        (when("context.cosigner > 1"), "expected"),
        ("permit (principal == ?principal, action, resource);".into(), "template"),
        ("// nothing".into(), "no policy"),
    ] {
        let error = Policies::new(&source).unwrap_err().to_string();
        assert!(error.contains(cause), "{source}: {error}");
    }
}
