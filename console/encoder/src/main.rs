//! `remit-encoder NAME|FOLDER` embeds texts for the console, which starts it as a child process.
//!
//! Each line is JSON. The first that it prints is `{"ready": {"digest", "size"}}`. Then it answers each string that
//! it reads with `{"embedding": [...]}`, of length 1, until its input ends. `{"error": "..."}` is its last word.

mod files;
mod model;

use std::io::{self, Write};
use std::os::unix::process::parent_id;
use std::process::{self, ExitCode};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use serde_json::{Value, json};

use crate::files::Files;
use crate::model::Model;

fn main() -> ExitCode {
    let Err(error) = serve() else { return ExitCode::SUCCESS };
    // With nobody left to read it, the exit code says the same.
    let _ = say(&json!({ "error": format!("{error:#}") }));
    ExitCode::FAILURE
}

fn serve() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let name = match arguments.as_slice() {
        [name] if !name.starts_with('-') => name,
        _ => bail!("usage: remit-encoder NAME|FOLDER. `remit serve --encoder` and `remit train` run it for you"),
    };
    // Before any thread starts, as each takes its priority from this one. Proxies and approvals come first.
    rustix::process::nice(10).context("cannot lower its priority")?;
    end_with_parent();

    let model = Model::load(&Files::locate(name)?)?;
    say(&json!({ "ready": { "digest": model.digest, "size": model.size } }))?;
    for line in io::stdin().lines() {
        let text: String = serde_json::from_str(&line?).context("each line of input must be a JSON string")?;
        say(&json!({ "embedding": model.embed(&text)? }))?;
    }
    Ok(())
}

/// The end of its input says the same, but is not seen during a download.
fn end_with_parent() {
    let parent = parent_id();
    thread::spawn(move || {
        while parent_id() == parent {
            thread::sleep(Duration::from_secs(1));
        }
        process::exit(1)
    });
}

fn say(message: &Value) -> io::Result<()> {
    io::stdout().write_all(format!("{message}\n").as_bytes())
}
