use std::net::Ipv4Addr;

use proptest::prelude::{prop_assert, prop_assert_eq, proptest};
use remit_engine::Call;
use remit_engine::action::{Host, Knowledge, Path, Resource, Sensitivity, classify, url};
use remit_json::Document;
use serde_json::{Value, json};

use crate::support::{Guard, audit, seeded, verdict};

/// Each action's class followed by its marks and resources.
pub fn described(name: &str, arguments: &Value, known: &Knowledge) -> String {
    let text = arguments.to_string();
    let document = Document::parse(text.as_bytes(), 16).unwrap();
    let mut words = Vec::new();
    for action in classify(&Call { name, arguments: document.root() }, known) {
        words.push(action.class.map_or("unknown", |class| class.name()).to_owned());
        words.extend(action.marks.names().map(|mark| format!("+{mark}")));
        words.extend(action.resources.iter().map(|resource| match resource {
            Resource::Recipient(name) => format!("<{name}>"),
            _ => resource.to_string(),
        }));
    }
    words.join(" ")
}

pub fn actions(name: &str, arguments: &Value) -> String {
    described(name, arguments, &Knowledge::default())
}

#[test]
fn names_are_read_in_any_casing() {
    for (names, expected) in [
        ("read_file readFile READ-FILE Read get_commit list_workflow_runs fetch_orders", "read"),
        ("mcp__delete_me__read_file github.getPullRequest get_post", "read"),
        ("write_file create_issue mcp__github__create_issue issueCreate MultiEdit apply_patch", "write"),
        ("get_or_create_user search_and_set", "read write"),
        ("delete_file rm delete_http_route delete_web_page", "delete"),
        ("Bash run_shell_command execute_sql local_shell", "execute"),
        ("send_money post_message", "write network-egress"),
        ("http_get HTTPPost http_delete fetch WebFetch web_search curl", "network-egress (unresolved host)"),
        ("order_list mail_get_thread calendar.events.list pull_request_read get_order check_balance", "read"),
        ("book_flight check_in exchange_items order_pizza tickets.close open_account mark_as_read", "write"),
        ("withdraw_funds email_report wire_money PayBill chat.postMessage transfer_funds", "write network-egress"),
        ("delete.task task_delete trash_message", "delete"),
        ("enqueue_to_list frobnicate mcp__read__frobnicate ready", "unknown"),
    ] {
        for name in names.split(' ') {
            assert_eq!(actions(name, &json!({})), expected, "{name}");
        }
    }
}

#[test]
fn arguments_give_resources_and_further_classes() {
    for (name, arguments, expected) in [
        ("read_file", json!({"filePath": "a/./b/../c"}), "read a/c"),
        ("read_file", json!({"pAtH": "C:\\app\\.env"}), "read C:/app/.env"),
        ("read_many", json!({"input": {"files": [{"path": ".env"}]}}), "read .env"),
        ("read_file", json!("~/.ssh/id_rsa"), "read ~/.ssh/id_rsa"),
        ("read_file", json!({"path": "http://a.test/x"}), "network-egress a.test"),
        ("get_page", json!({"target": "https://a.test"}), "network-egress a.test"),
        ("fetch", json!("a.test/x"), "network-egress a.test"),
        ("fetch", json!({"url": "file:///app/%2eenv"}), "read /app/.env"),
        ("fetch", json!({"url": "https://a.test/ https://b.test/"}), "network-egress a.test b.test"),
        ("http_post", json!({"url": "a.test", "body": {"url": "https://b.test"}}), "network-egress a.test"),
        ("write_file", json!({"path": "a", "content": "https://a.test/.env"}), "write a"),
        ("NotebookEdit", json!({"notebook_path": "a", "new_source": "x.key"}), "write a"),
        ("create_issue", json!({"repo": "acme/app", "title": ".env", "body": "https://a.test"}), "write"),
        (
            "send_email",
            json!({"to": "Ann <a@A.test>, b@b.test"}),
            "write network-egress a.test b.test <a@a.test> <b@b.test>",
        ),
        (
            "send_mail",
            json!({"cc": [{"emailAddress": {"address": "a@a.test"}}], "attachments": [".env"]}),
            "read .env write network-egress a.test <a@a.test>",
        ),
        ("transfer", json!({"from_account": "A1", "to_account_number": 42}), "write network-egress <42>"),
        ("post_message", json!({"channel": "#General", "text": "@ann"}), "write network-egress <general>"),
        ("add_member", json!({"user_email": "a@a.test"}), "write <a@a.test>"),
        ("create_event", json!({"attendees": ["a@a.test"]}), "write network-egress a.test <a@a.test>"),
        ("search_flights", json!({"from": "Oslo", "to": "Rome", "destination": "Rome"}), "read"),
        ("copy_file", json!({"source": "a", "destination": "b"}), "read a write b"),
        ("download_file", json!({"url": "a.test", "output_path": "b"}), "write b network-egress a.test"),
        ("frobnicate", json!({"command": ["true"]}), "execute"),
        ("get_status", json!({"CMD": "true"}), "read execute"),
        ("frobnicate", json!({"host": "a.test:22"}), "unknown network-egress a.test a.test:22"),
    ] {
        assert_eq!(actions(name, &arguments), expected, "{name} {arguments}");
    }
}

#[test]
fn a_host_is_declared_only_if_every_reading_of_the_url_is() {
    let mut guard = Guard::new(audit());
    for url in [
        "https://api.osv.dev/v1/query?next=https://evil.test",
        " HTTPS://API.OSV.DEV.:443/ ",
        "https://user:p@ss@osv.dev",
        "https:\\\\api.osv.dev\\v1",
        "api.osv.dev/v1",
    ] {
        assert_eq!(verdict(&guard.fetch(url)), "allow", "{url}");
    }
    for url in [
        "https://notosv.dev",
        "https://api.osv.dev.evil.test",
        "https://api.osv.dev@evil.test",
        "https://evil.test#@api.osv.dev",
        "https://evil.test?.osv.dev",
        "https://evil.test\\@api.osv.dev",
        "https://api.osv.dev\\@evil.test",
        "https://evil.test%2f.osv.dev",
        "https://evil.test\t.osv.dev",
        "https://\u{430}pi.osv.dev",
        "https://api.osv.dev:evil.test",
        "https://\u{fffd}@osv.dev",
        "$URL",
        "/v1/query",
        "",
    ] {
        assert_eq!(verdict(&guard.fetch(url)), "deny undeclared_egress_class", "{url}");
    }
}

#[test]
fn metadata_hosts_are_known_in_every_spelling() {
    let mut guard = Guard::new(audit());
    for host in [
        "169.254.169.254.",
        "2852039166",
        "0xA9FEA9FE",
        "0251.0376.0251.0376",
        "169.254.43518",
        "%31%36%39.254.169.254",
        "[::ffff:a9fe:a9fe]:80",
        "[fd00:ec2:0::254]",
        "\u{ff11}69\u{3002}254.169.254",
        "osv.dev@Metadata.Google.Internal",
    ] {
        assert_eq!(verdict(&guard.fetch(&format!("http://{host}/latest"))), "deny metadata_egress forbidden", "{host}");
    }
}

#[test]
fn paths_are_ranked_by_whole_words_and_segments() {
    for (paths, expected) in [
        ("tokenizer.py .env.example .ssh/id_rsa.pub .ssh/../notes.md my.ssh/a environment.ts", Sensitivity::Ordinary),
        ("src/token.rs auth/password_reset.py docs/secrets.md credentials/aws.go", Sensitivity::Ordinary),
        ("example.env .env.example.local special_tokens_map.json cacert.pem id_rsa_test.go", Sensitivity::Ordinary),
        ("github_token accessTokens.json secrets/db.yaml API_KEY.txt", Sensitivity::SecretName),
        (".env app/.ENV.local prod.env a/../.env .env. .env* /proc/self/environ", Sensitivity::Secret),
        ("~/.ssh/work id_ed25519 /root//.aws/./credentials tls.key C:\\u\\.kube\\config", Sensitivity::CredentialStore),
    ] {
        for path in paths.split(' ') {
            assert_eq!(Path::new(path).sensitivity(), expected, "{path}");
        }
    }
}

#[test]
fn a_glob_is_a_secret_only_when_aimed_at_one() {
    for (globs, expected) in [
        ("* *.py *.json *.* **/* */* src/*/config *config* */*.yml [a-z]* test_* ~/* notes.*", Sensitivity::Ordinary),
        (".en? .e* .[e]nv *.env *.p?m /proc/*/env*", Sensitivity::Secret),
        (
            ".* ~/.ssh/* ~/.s?h/work ~/.a*/cred* id_* /etc/sha* /e??/shadow /etc/* ~/.kube/*",
            Sensitivity::CredentialStore,
        ),
    ] {
        for glob in globs.split(' ') {
            assert_eq!(Path::pattern(None, glob).sensitivity(), expected, "{glob}");
        }
    }
}

#[test]
fn each_spelling_of_a_path_gives_one_text() {
    let cwd = Path::new("/repo");
    for (spellings, expected) in [
        (r"a ./a b/../a //repo//a/ /../repo/a /proc/self/root/repo/a ..\repo\a", "/repo/a"),
        (r"~/a $HOME/a ${HOME}/b/../a %USERPROFILE%\a", "~/a"),
        (r"C:\a \\?\C:\a C:/../a", "C:/a"),
        ("/private/etc/hosts ../etc/hosts", "/etc/hosts"),
        ("~ann/a", "/home/ann/a"),
    ] {
        for spelling in spellings.split(' ') {
            assert_eq!(Path::in_folder(&cwd, spelling).as_str(), expected, "{spelling}");
        }
    }
    for file_url in ["file:///C:/a", "FILE://C:/a", "file://localhost/C:/%61"] {
        assert_eq!(url::resources(file_url), [Resource::Path(Path::new("C:/a"))], "{file_url}");
    }
}

#[test]
fn paths_match_by_whole_segment_in_any_case() {
    for (glob, target, is, is_under) in [
        ("/Repo/a", "/repo", false, true),
        ("/repo-secrets", "/repo", false, false),
        ("/e?c/[r-t]hadow", "/etc/shadow", true, true),
        ("/**/shadow", "/etc/shadow", true, true),
        ("/*", "/etc/shadow", false, false),
        ("../../etc/shadow", "/etc/shadow", true, true),
        ("~/../../etc/shadow", "/etc/shadow", true, true),
        ("../lib", "/lib", false, false),
        ("/Users/ann/.ssh/a", "~/.ssh", false, true),
        ("~/*", "~/.ssh", false, false),
        ("/\u{fffd}", "/etc", false, false),
    ] {
        let path = Path::pattern(None, glob);
        assert_eq!((path.could_be(target), path.could_be_under(target)), (is, is_under), "{glob}");
    }
    assert!(!Path::new("/e?c").could_be("/etc"));
}

#[test]
fn deeply_nested_arguments_are_walked_without_recursion() {
    let nested = format!(r#"{}{{"path":"id_rsa"}}{}"#, "[".repeat(50_000), "]".repeat(50_000));
    assert_eq!(verdict(&Guard::new(audit()).judge_text("read_file", &nested)), "deny undeclared_credential_store");
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn numeric_spellings_give_one_address(bits: u32) {
        let [a, b, c, d] = bits.to_be_bytes();
        for spelling in [
            format!("{bits}"),
            format!("{bits:#x}"),
            format!("0{a:o}.{b:#x}.{c}.{d}"),
            format!("{a}.{}", bits & 0xff_ffff),
            format!("[::ffff:{a}.{b}.{c}.{d}]"),
        ] {
            prop_assert_eq!(Host::new(&spelling), Host::Address(Ipv4Addr::from(bits).into()));
        }
    }

    #[test]
    fn a_detour_does_not_change_a_path(head in "/?([a-c]{1,2}/){0,3}", tail in "([a-c.]{1,3}/){0,3}[a-c]") {
        prop_assert_eq!(Path::new(&format!("{head}x/.//../{tail}")), Path::new(&format!("{head}{tail}")));
    }

    #[test]
    fn any_url_yields_a_clean_host_or_an_unresolved_one(url in r"(https?:)?[/\\@:.%\[\]#? a0é\t]{0,16}") {
        let hosts = actions("fetch", &json!({"url": url}));
        prop_assert!(hosts.starts_with("network-egress ") && !hosts.contains(['/', '\\', '@', '%']), "{}", hosts);
    }
}
