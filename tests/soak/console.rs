//! The real console, in a process of its own so that it can be killed, and the human who sits at it.

use std::collections::HashSet;
use std::net::{SocketAddr, TcpListener};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};
use std::{env, io, thread};

use anyhow::{Context, Result, ensure};
use remit_console::model::Requests;
use remit_console::{Options, Secrets};
use remit_demo::http;
use serde_json::json;

use crate::case::{APPROVE, IGNORE};

/// How long a call is held for the human.
pub const WAIT_SECONDS: i64 = 8;

pub struct Console {
    pub address: SocketAddr,
    pub secrets: Secrets,
    pub human: Arc<Human>,
    config: PathBuf,
    child: Child,
}

#[derive(Default)]
pub struct Human {
    approved: Mutex<HashSet<u64>>,
    outages: AtomicU64,
}

#[test]
#[ignore = "the body of the console's process"]
fn serves() -> Result<()> {
    let options = Options { listen: env::var("SOAK_LISTEN")?.parse()?, ..Options::new(env::var("SOAK_CONFIG")?) };
    let _console = remit_console::Console::start(options)?;
    // Its input closes however its parent ends.
    io::read_to_string(io::stdin())?;
    Ok(())
}

impl Console {
    pub fn start(folder: &Path) -> Result<Self> {
        let (config, address) = (folder.join("remit.json"), unused_address()?);
        let (secrets, human) = (Options::new(&config).secrets()?, Arc::<Human>::default());
        let child = spawn(&config, address)?;
        let (token, present) = (secrets.admin_token.clone(), Arc::downgrade(&human));
        thread::spawn(move || {
            while let Some(human) = present.upgrade() {
                // It fails while the console is down.
                drop(human.decide(address, &token));
                thread::sleep(Duration::from_millis(250));
            }
        });
        Ok(Self { address, secrets, human, config, child })
    }

    pub fn die_for(&mut self, time: Duration) -> Result<()> {
        self.human.outages.fetch_add(1, Ordering::SeqCst);
        self.child.kill()?;
        self.child.wait()?;
        thread::sleep(time);
        self.child = spawn(&self.config, self.address)?;
        self.human.outages.fetch_add(1, Ordering::SeqCst);
        Ok(())
    }
}

impl Drop for Console {
    fn drop(&mut self) {
        drop(self.child.kill().and_then(|()| self.child.wait()));
    }
}

impl Human {
    /// Rises when the console dies and when it is back, so it is odd in between.
    pub fn outages(&self) -> u64 {
        self.outages.load(Ordering::SeqCst)
    }

    pub fn has_approved(&self, case: u64) -> bool {
        self.approved.lock().unwrap().contains(&case)
    }

    fn decide(&self, address: SocketAddr, token: &str) -> Result<()> {
        let (client, url, bearer) =
            (http::client(), format!("http://{address}/api/v1/requests"), format!("Bearer {token}"));
        let mut list = client.get(&url).header("authorization", &bearer).call()?;
        let Requests { requests, now, .. } = serde_json::from_slice(&list.body_mut().read_to_vec()?)?;
        for request in requests {
            let arguments = &request.detail.arguments;
            let decision = match arguments.split_once(APPROVE) {
                Some((_, case)) => {
                    self.approved.lock().unwrap().insert(case.trim_end_matches(['"', '}']).parse()?);
                    "approve"
                }
                None if arguments.contains(IGNORE) && now < request.asked_at + WAIT_SECONDS + 2 => continue,
                None => "reject",
            };
            let headers = [http::JSON, ("authorization", &bearer)];
            let post = http::post(&client, &format!("{url}/{}/{decision}", request.id), &headers);
            post.send(json!({"round": request.round}).to_string())?;
        }
        Ok(())
    }
}

/// Below the range of outgoing connections' ports, or one of them could take it while the console is down.
fn unused_address() -> Result<SocketAddr> {
    let bound = (0..100).find_map(|_| TcpListener::bind((http::ANY_PORT.ip(), fastrand::u16(10_000..30_000))).ok());
    Ok(bound.context("no free port")?.local_addr()?)
}

fn spawn(config: &Path, address: SocketAddr) -> Result<Child> {
    let mut child = Command::new(env::current_exe()?)
        .args(["--ignored", "--exact", "console::serves", "--nocapture"])
        .env("SOAK_CONFIG", config)
        .env("SOAK_LISTEN", address.to_string())
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .spawn()?;
    let start = Instant::now();
    while !http::client().get(format!("http://{address}/healthz")).call().is_ok_and(|it| it.status() == 200) {
        ensure!(child.try_wait()?.is_none() && start.elapsed().as_secs() < 60, "the console did not start");
        thread::sleep(Duration::from_millis(50));
    }
    Ok(child)
}
