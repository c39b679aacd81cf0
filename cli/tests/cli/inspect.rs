use crate::support::{BOT, Folder, public};

#[test]
fn verify_follows_the_window() {
    let folder = Folder::trusting_a();
    folder.issue(&format!("{BOT} --start 2100-01-01")).exits(0);
    folder.run("verify").exits(1).says("not_begun");
    folder.run("verify --at 2100-01-30T23:59:59Z").exits(0).says("expires soon");
    folder.run("verify --at 2100-01-31").exits(1).says("[0] expired");
}

#[test]
fn verify_fails_on_one_bad_descriptor_among_good_ones() {
    let folder = Folder::trusting_a();
    folder.issue(BOT).exits(0);
    folder.write("remit.json", &folder.read("remit.json").replace('[', r#"["junk","#));
    folder.run("verify").exits(1).says("[0] rejected: it is not a compact JWS").says("[1] bound");
}

#[test]
fn show_finds_a_descriptor_every_way_and_says_who_signed() {
    let folder = Folder::trusting_a();
    let issued = folder.issue(&format!("{BOT} --json")).json();
    let signed = issued["descriptor"].as_str().unwrap();
    folder.write("saved", &format!("\u{feff}{signed}\r\n"));
    for name in ["", "0", "saved", "- < saved", signed, issued["claims"]["jti"].as_str().unwrap()] {
        let shown = folder.run(&format!("show --json {name}")).exits(0).json();
        assert_eq!(shown["claims"], issued["claims"]);
        assert_eq!((shown["signature_verified"].as_bool(), shown["status"].as_str()), (Some(true), Some("bound")));
    }
    folder.run("show 1").exits(2).says("position");
    folder.run("show saved --config absent.json").exits(0).says("NOT VERIFIED").says("Audit");
    folder.run(&format!("enable --pubkey {}", public('b'))).exits(0);
    folder.run("show saved").exits(1).says("NOT VERIFIED: bad signature");
}
