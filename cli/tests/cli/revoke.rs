use serde_json::json;

use crate::support::{BOT, Folder, public};

const READ: &str = r#"check read_file '{"path": "a.txt"}'"#;

fn issue(folder: &Folder, key: char, year: u32) -> String {
    let flags = format!("--key {key}.key {BOT} --start {year}-01-01 --valid-days 36500 --json");
    let issued = folder.run(&format!("issue --purpose Audit --access-mode read_only {flags}")).exits(0);
    issued.json()["claims"]["jti"].as_str().unwrap().to_owned()
}

#[test]
fn denies_every_call_until_a_later_descriptor_and_revives_no_older_one() {
    let folder = Folder::trusting_a();
    let (_, latest) = (issue(&folder, 'a', 2020), issue(&folder, 'a', 2021));
    folder.run(&format!("revoke ' {} '", latest.to_uppercase())).exits(0);
    folder.run(READ).exits(1).says("descriptor_revoked");
    folder.run("verify").exits(0).says("[0] superseded").says("[1] revoked");
    issue(&folder, 'a', 2022);
    folder.run(READ).exits(0);
}

#[test]
fn warns_when_the_agent_keeps_a_descriptor_and_refuses_an_unknown_one() {
    let folder = Folder::trusting_a();
    let (_, latest) = (issue(&folder, 'a', 2020), issue(&folder, 'a', 2021));
    folder.run("revoke 0").exits(0).says(&format!("the same agent still has {latest}"));
    let config = folder.read("remit.json");
    for flags in ["", "1 typo", "--for-agent other --for-exe /opt/other"] {
        folder.run(&format!("revoke {flags}")).exits(2);
        assert_eq!(folder.read("remit.json"), config);
    }
    folder.run(&format!("revoke {BOT}")).exits(0);
    folder.run(READ).exits(1);
}

#[test]
fn dropping_a_key_revives_nothing_that_it_had_superseded() {
    let folder = Folder::trusting_a();
    folder.run(&format!("enable --keep --pubkey {}", public('b'))).exits(0);
    let (older, _) = (issue(&folder, 'b', 2020), issue(&folder, 'a', 2021));
    let dropped = folder.run(&format!("enable --json --pubkey {}", public('b'))).exits(0);
    assert_eq!(dropped.json()["revoked"], json!([older]));
    folder.run(READ).exits(1).says("descriptor_revoked");
}

#[test]
fn one_bad_key_in_a_list_leaves_the_other_trusted() {
    let folder = Folder::trusting_a();
    issue(&folder, 'a', 2020);
    let key = json!(public('a')).to_string();
    folder.write("remit.json", &folder.read("remit.json").replace(&key, &format!(r#"["typo", {key}]"#)));
    folder.run("verify").exits(0).says("trusted_pubkey[0]").says("1 of 1");
}
