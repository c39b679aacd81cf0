//! A running Envoy and what can be read from it.

use std::{
    collections::BTreeMap,
    env,
    ffi::OsString,
    fs,
    io::{self, Write},
    net::{IpAddr, SocketAddr},
    os::unix::{fs::PermissionsExt, net::UnixStream, process::CommandExt},
    path::{Path, PathBuf},
    process::{Child, Command, ExitStatus, Stdio},
    sync::{Mutex, MutexGuard, PoisonError},
    thread,
    time::{Duration, Instant},
};

use chunked_transfer::Decoder;
use nix::{sys::signal, unistd::Pid};
use serde::Deserialize;
use serde_json::{Value, json};
use tempfile::TempDir;

const CONFIG: &str = "envoy.json";
const ADMIN: &str = "admin";
const ACCESS_LOG: &str = "access.log";
const PROXY_LOG: &str = "proxy.log";

/// Long enough to compile a module on a busy machine.
const PATIENCE: Duration = Duration::from_secs(90);

/// Waits for its input to close, which it does however its parent ends.
const WARDEN: &str = r#"read -r _; kill -9 "$1"; rm -rf -- "$2""#;

/// Why Envoy could not be started or read.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(
        "cannot run {}: {cause}. Remit needs Envoy 1.36 or later, on the PATH or named by $ENVOY. Get it with \
         `brew install envoy`, or from https://github.com/envoyproxy/envoy/releases",
        program.display()
    )]
    Spawn { program: PathBuf, cause: io::Error },
    #[error("Envoy ended ({status}); its log:\n{log}")]
    Ended { status: ExitStatus, log: String },
    #[error("gave up waiting for {awaited}; Envoy's log:\n{log}")]
    Timeout { awaited: String, log: String },
    #[error("Envoy has no listener named {0:?}")]
    NoListener(String),
    #[error("cannot reach Envoy's admin socket: {0}")]
    Admin(io::Error),
    #[error("cannot use Envoy's working files: {0}")]
    Files(#[from] io::Error),
    #[error("Envoy wrote unexpected JSON: {0}")]
    Json(#[from] serde_json::Error),
}

impl Error {
    /// One line, with only the end of Envoy's log.
    pub fn brief(&self) -> String {
        let text = self.to_string();
        let lines = Vec::from_iter(text.lines().filter(|line| !line.trim().is_empty()));
        let tail = lines.iter().skip(lines.len().saturating_sub(3).max(1));
        Vec::from_iter(lines.first().into_iter().chain(tail).copied()).join(" ")
    }
}

/// The Envoy binary: `$ENVOY`, else `envoy` on the PATH.
pub fn program() -> PathBuf {
    env::var_os("ENVOY").filter(|it| !it.is_empty()).map_or("envoy".into(), PathBuf::from)
}

/// One Envoy's working files, which only their owner can reach.
#[derive(Debug)]
pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Result<Self, Error> {
        let private = fs::Permissions::from_mode(0o700);
        let folder = Self(tempfile::Builder::new().prefix("remit-").permissions(private).tempdir()?);
        fs::write(folder.access_log(), "")?;
        Ok(folder)
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn access_log(&self) -> PathBuf {
        self.path().join(ACCESS_LOG)
    }

    /// The admin address that the bootstrap must have. Unlike a port, it is closed to other users and to web pages.
    pub fn admin(&self) -> Value {
        json!({"pipe": {"path": self.path().join(ADMIN).to_string_lossy()}})
    }
}

/// A serving Envoy. It ends, and its files go, when this is dropped or this process is killed.
#[derive(Debug)]
pub struct Envoy {
    child: Mutex<Child>,
    warden: Option<Child>,
    folder: Folder,
    listeners: BTreeMap<String, SocketAddr>,
}

impl Envoy {
    /// Starts [`program`] with these variables added to its environment, and waits until it serves.
    pub fn start(folder: Folder, bootstrap: &Value, workers: usize, env: &[(String, OsString)]) -> Result<Self, Error> {
        let file = |name| folder.path().join(name);
        fs::write(file(CONFIG), bootstrap.to_string())?;
        let program = program();
        let child = detached(Command::new(&program).stdin(Stdio::null()))
            .arg("--config-path")
            .arg(file(CONFIG))
            .args(["--concurrency", &workers.to_string()])
            .args(["--disable-hot-restart", "--file-flush-interval-msec", "10"])
            .args(["--log-level", "warn", "--component-log-level", "wasm:info"])
            .envs(env.iter().cloned())
            .stderr(fs::File::create(file(PROXY_LOG))?)
            .spawn()
            .map_err(|cause| Error::Spawn { program, cause })?;

        let mut envoy = Self { child: Mutex::new(child), warden: None, folder, listeners: BTreeMap::new() };
        let mut warden = Command::new("/bin/sh");
        warden.args(["-c", WARDEN, "sh", &envoy.pid().to_string()]).arg(envoy.folder.path());
        envoy.warden = Some(detached(&mut warden).stdin(Stdio::piped()).stderr(Stdio::null()).spawn()?);

        // The admin socket refuses connections until Envoy has loaded its config.
        envoy.wait_for("Envoy to start", || {
            let started = envoy.stats("listener_manager.workers_started").unwrap_or_default();
            Ok(started.into_values().find(|&started| started == 1))
        })?;
        let Listeners { listener_statuses } = serde_json::from_str(&envoy.admin("/listeners?format=json")?)?;
        for ListenerStatus { name, local_address: Address { socket_address: socket } } in listener_statuses {
            envoy.listeners.insert(name, SocketAddr::new(socket.address, socket.port_value));
        }
        Ok(envoy)
    }

    /// Where the named listener accepts connections.
    pub fn address(&self, listener: &str) -> Result<SocketAddr, Error> {
        let address = self.listeners.get(listener).copied();
        address.ok_or_else(|| Error::NoListener(listener.to_owned()))
    }

    pub fn pid(&self) -> u32 {
        self.child().id()
    }

    pub fn folder(&self) -> &Folder {
        &self.folder
    }

    /// The proxy's log so far: Envoy's warnings, and the module's lines from `info` up.
    pub fn log(&self) -> Result<String, Error> {
        Ok(String::from_utf8_lossy(&fs::read(self.folder.path().join(PROXY_LOG))?).into_owned())
    }

    /// The counters and gauges whose name starts with `prefix`, such as `wasmcustom.remit.`.
    pub fn stats(&self, prefix: &str) -> Result<BTreeMap<String, u64>, Error> {
        Ok(self
            .admin(&format!("/stats?filter={prefix}"))?
            .lines()
            .filter(|line| line.starts_with(prefix))
            .filter_map(|line| line.rsplit_once(": "))
            .filter_map(|(name, value)| Some((name.to_owned(), value.parse().ok()?)))
            .collect())
    }

    /// The body of an admin page, such as `/stats/prometheus`.
    pub fn admin(&self, path: &str) -> Result<String, Error> {
        let fetch = || {
            let mut socket = UnixStream::connect(self.folder.path().join(ADMIN))?;
            socket.set_read_timeout(Some(PATIENCE))?;
            socket.write_all(format!("GET {path} HTTP/1.1\r\nhost: admin\r\nconnection: close\r\n\r\n").as_bytes())?;
            let reply = io::read_to_string(socket)?;
            match reply.split_once("\r\n\r\n").filter(|(head, _)| head.starts_with("HTTP/1.1 200")) {
                Some((head, body)) if head.contains("chunked") => io::read_to_string(Decoder::new(body.as_bytes())),
                Some((_, body)) => Ok(body.to_owned()),
                None => Err(io::Error::other(reply)),
            }
        };
        fetch().map_err(Error::Admin)
    }

    /// Asks `probe` until it has an answer, Envoy ends or patience runs out.
    pub fn wait_for<T>(&self, awaited: &str, probe: impl Fn() -> Result<Option<T>, Error>) -> Result<T, Error> {
        let start = Instant::now();
        while start.elapsed() < PATIENCE {
            if let Some(found) = probe()? {
                return Ok(found);
            }
            self.check()?;
            thread::sleep(Duration::from_millis(10));
        }
        Err(Error::Timeout { awaited: awaited.to_owned(), log: self.log()? })
    }

    /// An error if Envoy has ended.
    pub fn check(&self) -> Result<(), Error> {
        let ended = self.child().try_wait()?;
        ended.map_or(Ok(()), |status| Err(Error::Ended { status, log: self.log()? }))
    }

    /// Ends Envoy in order, so that it logs the exchanges still open. Its files stay until this is dropped.
    pub fn stop(&self) -> Result<(), Error> {
        self.check()?;
        signal::kill(Pid::from_raw(self.pid().cast_signed()), signal::SIGTERM).map_err(io::Error::from)?;
        self.wait_for("Envoy to end", || Ok(self.child().try_wait()?.map(drop)))
    }

    fn child(&self) -> MutexGuard<'_, Child> {
        self.child.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Envoy {
    fn drop(&mut self) {
        let mut warden = self.warden.take();
        for child in warden.iter_mut().chain([&mut *self.child()]) {
            if child.kill().is_ok() {
                child.wait().ok();
            }
        }
    }
}

/// In a process group of its own, a child does not get the terminal's Ctrl-C, which an agent may well survive.
fn detached(command: &mut Command) -> &mut Command {
    command.process_group(0).stdout(Stdio::null())
}

#[derive(Deserialize)]
struct Listeners {
    #[serde(default)]
    listener_statuses: Vec<ListenerStatus>,
}

#[derive(Deserialize)]
struct ListenerStatus {
    name: String,
    local_address: Address,
}

#[derive(Deserialize)]
struct Address {
    socket_address: Socket,
}

#[derive(Deserialize)]
struct Socket {
    address: IpAddr,
    port_value: u16,
}
