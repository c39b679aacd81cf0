use remit_demo::upstream::Upstream;

use super::{RUN, Session, folder, script};
use crate::support::Folder;

const INIT: &str = "init --purpose Audit --access-mode read_only";

#[test]
fn init_makes_all_that_a_run_needs_and_it_survives_an_update() {
    let (folder, model) = (Folder::new(), Upstream::start().unwrap());
    for version in ["1.9.0", "2.0.1"] {
        script(&folder, &format!("versions/{version}/bot"), "env > e; mv e agent.env; cat");
    }
    folder.shell("ln -s versions/1.9.0/bot agent").exits(0);
    folder.shell(&format!("REMIT_PASSPHRASE=secret remit {INIT} -- ./agent")).exits(0).says("remit run -- ./agent");
    assert!(ssh_key::PrivateKey::from_openssh(folder.read("issuer.key")).unwrap().is_encrypted());
    folder.shell("ln -sf versions/2.0.1/bot agent && rm -r versions/1.9.0").exits(0);
    let session = Session::with_model(&folder, &model, "");
    assert!(session.may_read());
    session.end().exits(0).says("versions/*/bot");

    let config = folder.read("remit.json");
    folder.run(&format!("{INIT} --key a.key -- ./agent")).exits(1).says("remit issue");
    assert_eq!(folder.read("remit.json"), config);
}

#[test]
fn an_interpreter_or_a_wrapper_stands_for_what_it_runs() {
    let folder = Folder::new();
    for name in ["bin/python3.12", "bin/uv", "bin/npx", "bin/claude", "bot.py"] {
        script(&folder, name, "");
    }
    let here = folder.path("").canonicalize().unwrap().display().to_string();
    for (command, agent) in [
        ("python3.12 -u -W ignore bot.py --flag", "bot /bot.py"),
        ("env A=1 timeout 60 uv run --with httpx python3.12 ./bot.py", "bot /bot.py"),
        ("python3.12 -m shop.bot", "shop.bot /bin/python3.12 -m shop.bot"),
        ("npx -y @acme/agent@1.2.3", "agent /bin/npx @acme/agent"),
        ("claude -p bot.py", "claude-code /bin/claude"),
    ] {
        let line = format!("rm -f remit.json; PATH=$PWD/bin:$PATH remit {INIT} --key a.key --json -- {command}");
        let found = &folder.shell(&line).exits(0).json()["identity"];
        let found = format!("{} {}", found["type"].as_str().unwrap(), found["subject"].as_str().unwrap());
        assert_eq!(found.replace(&here, ""), agent);
    }
    folder.shell(&format!("{RUN} -- sh -c true")).exits(2).says("--for-agent");
}

#[test]
fn prints_an_issue_line_that_binds_the_running_agent() {
    let (folder, model) = (folder(), Upstream::start().unwrap());
    folder.shell("cp agent 'other bot' && cp a.key issuer.key").exits(0);
    let session =
        Session::start(&folder, &format!("{RUN} --upstream anthropic=http://{} -- './other bot'", model.address()));
    assert!(!session.may_read());
    let said = folder.read("run.err");
    let line = said.lines().next().unwrap().split_once("To give it one: ").unwrap().1;
    folder.shell(line).exits(0).says("It is live at");
    assert!(session.may_read());
    session.end().exits(0);
    folder.run("verify").exits(0);
}
