//! A running Envoy and what can be read from it.

use std::{
    collections::BTreeMap,
    env, fs,
    net::{IpAddr, SocketAddr},
    path::PathBuf,
    process::{Child, Command, Stdio},
    sync::{Mutex, MutexGuard, PoisonError},
    thread,
    time::{Duration, Instant},
};

use serde::{Deserialize, Deserializer, Serialize, de};
use serde_json::Value;
use tempfile::TempDir;

use super::{Bootstrap, Error};
use crate::http;

const CONFIG: &str = "envoy.json";
const ADMIN_ADDRESS: &str = "admin-address";
const ACCESS_LOG: &str = "access.log";
const PROXY_LOG: &str = "proxy.log";

/// Long enough to compile a module on a busy machine.
const PATIENCE: Duration = Duration::from_secs(90);

/// A serving Envoy. Dropping it ends the process and removes its files.
#[derive(Debug)]
pub struct Envoy {
    child: Mutex<Child>,
    folder: TempDir,
    listeners: BTreeMap<String, SocketAddr>,
}

/// One line of the access log.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Exchange {
    pub path: Option<String>,
    /// The client's `x-request-id`, if it sent one.
    pub request_id: Option<String>,
    /// 0 if no reply began.
    pub status: u16,
    /// Envoy's word on who ended the exchange, such as `via_upstream`.
    pub details: Option<String>,
    /// The decision records in filter state `wasm.remit`.
    #[serde(rename(deserialize = "remit"), deserialize_with = "embedded_array")]
    pub records: Vec<Value>,
}

/// The Envoy binary: `$ENVOY`, else `envoy` on the PATH.
pub fn program() -> PathBuf {
    env::var_os("ENVOY").map_or("envoy".into(), PathBuf::from)
}

impl Envoy {
    pub(super) fn start(bootstrap: &Bootstrap) -> Result<Self, Error> {
        let folder = TempDir::with_prefix("remit-envoy-")?;
        let file = |name| folder.path().join(name);
        let config = bootstrap.render(&file(ACCESS_LOG));
        fs::write(file(CONFIG), config.to_string())?;
        fs::write(file(ADMIN_ADDRESS), "")?;
        fs::write(file(ACCESS_LOG), "")?;

        let program = program();
        let child = Command::new(&program)
            .arg("--config-path")
            .arg(file(CONFIG))
            .arg("--admin-address-path")
            .arg(file(ADMIN_ADDRESS))
            .args(["--concurrency", &bootstrap.workers.to_string()])
            .args(["--disable-hot-restart", "--file-flush-interval-msec", "10"])
            .args(["--log-level", "warn", "--component-log-level", "wasm:info"])
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(fs::File::create(file(PROXY_LOG))?)
            .spawn()
            .map_err(|source| Error::Spawn { program, source })?;

        let mut envoy = Self { child: Mutex::new(child), folder, listeners: BTreeMap::new() };
        // The admin port refuses connections until Envoy has loaded its config.
        envoy.wait_for("Envoy to start", || {
            let state = envoy.admin("/ready").ok();
            Ok(state.filter(|state| state.trim() == "LIVE"))
        })?;
        envoy.wait_for("Envoy's workers", || {
            let started = envoy.stats("listener_manager.workers_started")?;
            Ok(started.into_values().find(|&started| started == 1))
        })?;
        let Listeners { listener_statuses } = serde_json::from_str(&envoy.admin("/listeners?format=json")?)?;
        for listener in listener_statuses {
            let socket = listener.local_address.socket_address;
            let address = SocketAddr::new(socket.address, socket.port_value);
            envoy.listeners.insert(listener.name, address);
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

    /// Every finished exchange, oldest first, once there are at least `count`.
    pub fn exchanges(&self, count: usize) -> Result<Vec<Exchange>, Error> {
        self.wait_for(&format!("{count} logged exchanges"), || {
            Ok(Some(self.logged()?).filter(|logged| logged.len() >= count))
        })
    }

    /// The exchange that the client sent with this `x-request-id`, once it has finished.
    pub fn exchange(&self, request_id: &str) -> Result<Exchange, Error> {
        self.wait_for(&format!("request {request_id:?} to be logged"), || {
            let mut logged = self.logged()?.into_iter();
            Ok(logged.find(|each| each.request_id.as_deref() == Some(request_id)))
        })
    }

    /// The proxy's log so far: Envoy's warnings, and the module's lines from `info` up.
    pub fn log(&self) -> Result<String, Error> {
        self.read(PROXY_LOG)
    }

    /// The counters and gauges whose name starts with `prefix`, such as `wasmcustom.remit.`.
    pub fn stats(&self, prefix: &str) -> Result<BTreeMap<String, u64>, Error> {
        Ok(self
            .admin("/stats")?
            .lines()
            .filter(|line| line.starts_with(prefix))
            .filter_map(|line| line.rsplit_once(": "))
            .filter_map(|(name, value)| Some((name.to_owned(), value.parse().ok()?)))
            .collect())
    }

    /// The body of an admin page, such as `/stats/prometheus`.
    pub fn admin(&self, path: &str) -> Result<String, Error> {
        let address: SocketAddr =
            (self.read(ADMIN_ADDRESS)?.trim().parse()).map_err(|cause| Error::Files(std::io::Error::other(cause)))?;
        let mut reply = http::client().get(format!("http://{address}{path}")).call()?;
        Ok(reply.body_mut().read_to_string()?)
    }

    fn logged(&self) -> Result<Vec<Exchange>, Error> {
        let log = self.read(ACCESS_LOG)?;
        let whole = log.split_inclusive('\n').filter(|line| line.ends_with('\n'));
        Ok(whole.map(serde_json::from_str).collect::<Result<_, _>>()?)
    }

    fn wait_for<T>(&self, awaited: &str, probe: impl Fn() -> Result<Option<T>, Error>) -> Result<T, Error> {
        let start = Instant::now();
        while start.elapsed() < PATIENCE {
            if let Some(found) = probe()? {
                return Ok(found);
            }
            if let Some(status) = self.child().try_wait()? {
                let log = self.log()?;
                return Err(Error::Ended { status, log });
            }
            thread::sleep(Duration::from_millis(10));
        }
        Err(Error::Timeout { awaited: awaited.to_owned(), log: self.log()? })
    }

    fn read(&self, name: &str) -> Result<String, Error> {
        let bytes = fs::read(self.folder.path().join(name))?;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }

    fn child(&self) -> MutexGuard<'_, Child> {
        self.child.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Envoy {
    fn drop(&mut self) {
        let mut child = self.child();
        if child.kill().is_ok() {
            child.wait().ok();
        }
    }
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

/// Envoy logs filter state as a string, or as null when it was never set.
fn embedded_array<'de, D: Deserializer<'de>>(field: D) -> Result<Vec<Value>, D::Error> {
    let text = Option::<String>::deserialize(field)?;
    serde_json::from_str(text.as_deref().unwrap_or("[]")).map_err(de::Error::custom)
}
