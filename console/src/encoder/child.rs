//! A running `remit-encoder`, whose `main.rs` gives the protocol.

use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{self, ChildStdin, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;
use std::{env, thread};

use anyhow::{Context, Result, bail};
use remit_triage::licence::Encoder;
use serde::Deserialize;

const PROGRAM: &str = "remit-encoder";
/// Long enough for a download.
const START_TIMEOUT: Duration = Duration::from_secs(30 * 60);
const TEXT_TIMEOUT: Duration = Duration::from_secs(60);

/// Ends when it is dropped, and after any fault, so that a late answer is never taken for the next text's.
pub struct Child {
    process: process::Child,
    input: ChildStdin,
    lines: Receiver<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Answer {
    Ready { digest: String, size: usize },
    Embedding(Vec<f32>),
    Error(String),
}

impl Child {
    pub fn start(name: &str) -> Result<(Self, Encoder)> {
        let mut command = Command::new(locate()?);
        // It needs none of the console's secrets, and one core leaves the others to the console.
        let secrets = env::vars_os().map(|(name, _)| name).filter(|it| it.as_encoded_bytes().starts_with(b"REMIT_"));
        secrets.for_each(|name| _ = command.env_remove(name));
        command.arg(name).env("RAYON_NUM_THREADS", "1").stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut process = command.spawn().with_context(|| format!("cannot start {PROGRAM}"))?;
        let (input, output) = process.stdin.take().zip(process.stdout.take()).context("it has no pipes")?;
        let (sender, lines) = mpsc::sync_channel(1);
        thread::spawn(move || BufReader::new(output).lines().map_while(Result::ok).try_for_each(|it| sender.send(it)));

        let mut child = Self { process, input, lines };
        match child.answer(START_TIMEOUT)? {
            Answer::Ready { digest, size } => Ok((child, Encoder { name: name.into(), digest, size })),
            _ => bail!("{PROGRAM} did not say that it is ready"),
        }
    }

    pub fn embed(&mut self, text: &str) -> Result<Vec<f32>> {
        // If it has ended, the missing answer says how.
        let _ = self.input.write_all(format!("{}\n", serde_json::to_string(text)?).as_bytes());
        match self.answer(TEXT_TIMEOUT)? {
            Answer::Embedding(embedding) => Ok(embedding),
            _ => bail!("{PROGRAM} gave no embedding"),
        }
    }

    fn answer(&mut self, timeout: Duration) -> Result<Answer> {
        let fault = match self.lines.recv_timeout(timeout).map(|line| serde_json::from_str(&line)) {
            Ok(Ok(Answer::Error(message))) => Some(message),
            Ok(Ok(answer)) => return Ok(answer),
            Ok(Err(error)) => Some(format!("{PROGRAM} gave an unreadable answer: {error}")),
            Err(RecvTimeoutError::Timeout) => {
                Some(format!("{PROGRAM} gave no answer in {} seconds", timeout.as_secs()))
            }
            Err(RecvTimeoutError::Disconnected) => None,
        };
        self.lines = mpsc::channel().1;
        let status = self.process.kill().and_then(|()| self.process.wait())?;
        bail!(fault.unwrap_or_else(|| format!("{PROGRAM} has ended ({status})")))
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

fn locate() -> Result<PathBuf> {
    let beside = env::current_exe().map(|own| own.with_file_name(PROGRAM)).unwrap_or_default();
    which::which(beside).or_else(|_| which::which(PROGRAM)).ok().with_context(|| {
        format!(
            "{PROGRAM} is neither beside remit nor on the PATH; a release's tarball has it, \
             and `make install-encoder` builds it in a checkout"
        )
    })
}
