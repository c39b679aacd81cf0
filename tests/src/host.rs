//! Where a story runs.

use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::Instant;
use std::{env, fmt, fs};

use anyhow::{Context, Result, ensure};
use serde::de::DeserializeOwned;

use crate::console::Console;
use crate::envoy::RealEnvoy;
use crate::harness::Harness;
use crate::{Protocol, Proxy};

/// The smallest connection buffer in common use, which is Envoy Gateway's.
const BUFFER_LIMIT: u32 = 32 << 10;

pub type Story = fn(&Host) -> Result<()>;

/// Makes a test on the harness of each named story, and lists them all as `STORIES` for [`Host::play`].
#[macro_export]
macro_rules! stories {
    ($($story:ident),* $(,)?) => {
        pub const STORIES: &[(&str, $crate::Story)] =
            &[$((concat!(module_path!(), "::", stringify!($story)), $story)),*];

        mod harness {$(
            #[test]
            fn $story() -> anyhow::Result<()> {
                super::$story(&$crate::Host::harness())
            }
        )*}
    };
}

/// The harness, or real Envoy with one protocol on both sides.
pub struct Host {
    envoy: Option<Protocol>,
    console: Console,
    running: RefCell<Vec<(Setup, Rc<Proxy>)>>,
}

/// How a proxy is configured.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Setup {
    pub config: String,
    pub workers: usize,
    pub buffer_limit: u32,
    pub node_metadata: Vec<(&'static str, &'static str)>,
    pub mutual_tls: bool,
    pub console: Option<Console>,
}

impl Host {
    pub fn harness() -> Self {
        Self { envoy: None, console: Console::default(), running: RefCell::default() }
    }

    pub fn envoy(protocol: Protocol) -> Self {
        Self { envoy: Some(protocol), ..Self::harness() }
    }

    /// Starts a proxy with no history.
    pub fn start(&self, setup: &Setup) -> Result<Proxy> {
        Ok(match self.envoy {
            None => Proxy::new(Harness::start(setup)?),
            Some(protocol) => Proxy::new(RealEnvoy::start(setup, protocol)?),
        })
    }

    /// A proxy that earlier stories with the same setup may have used, for a story that needs no clean session.
    pub fn shared(&self, setup: &Setup) -> Result<Rc<Proxy>> {
        let mut running = self.running.borrow_mut();
        if let Some((_, proxy)) = running.iter().find(|(known, _)| known == setup) {
            return Ok(Rc::clone(proxy));
        }
        let proxy = Rc::new(self.start(setup)?);
        running.push((setup.clone(), Rc::clone(&proxy)));
        Ok(proxy)
    }

    pub fn console(&self) -> Console {
        self.console.clone()
    }

    /// HTTP/2 has no `Upgrade` header.
    pub fn carries_upgrades(&self) -> bool {
        self.envoy != Some(Protocol::Http2)
    }

    pub fn carries_trailers(&self) -> bool {
        self.envoy != Some(Protocol::Http1)
    }

    /// Plays every story whose name holds `$REMIT_STORY`, and names those that failed.
    pub fn play(&self, stories: &[(&str, Story)]) -> Result<()> {
        let mut failed = Vec::new();
        let wanted = env::var("REMIT_STORY").unwrap_or_default();
        let stories = Vec::from_iter(stories.iter().filter(|(name, _)| name.contains(&wanted)));
        for (name, story) in &stories {
            println!("story {name}");
            let start = Instant::now();
            let outcome = catch_unwind(AssertUnwindSafe(|| story(self)));
            println!("{:.1} s for {name}", start.elapsed().as_secs_f64());
            match outcome {
                Ok(Ok(())) => continue,
                Ok(Err(error)) => println!("{error:#}"),
                Err(_printed_already) => {}
            }
            failed.push(name);
            // The failure may have left a dead VM behind.
            self.running.take();
        }
        println!("{} of {} stories passed", stories.len() - failed.len(), stories.len());
        ensure!(failed.is_empty(), "failed: {failed:?}");
        Ok(())
    }
}

impl Setup {
    /// One worker, in clear text, with a 32 KiB buffer.
    pub fn new(config: impl fmt::Display) -> Self {
        let config = config.to_string();
        Self {
            config,
            workers: 1,
            buffer_limit: BUFFER_LIMIT,
            node_metadata: Vec::new(),
            mutual_tls: false,
            console: None,
        }
    }

    /// Sends callouts to the host's scripted console.
    pub fn with_console(self, host: &Host) -> Self {
        Self { console: Some(host.console()), ..self }
    }
}

/// The built module: `$REMIT_WASM`, else `dist/remit.wasm`.
pub(crate) fn module() -> Result<PathBuf> {
    let path = checkout().join(env::var_os("REMIT_WASM").unwrap_or("dist/remit.wasm".into()));
    path.canonicalize().with_context(|| format!("no module at {}; run `make module`", path.display()))
}

/// The rows of a JSON Lines file of public test data.
pub fn shared_rows<T: DeserializeOwned>(file: &str) -> Result<Vec<T>> {
    let path = checkout().join(env::var_os("REMIT_SHARED").unwrap_or("../shared".into())).join("data").join(file);
    let text =
        fs::read_to_string(&path).with_context(|| format!("no data at {}; set $REMIT_SHARED", path.display()))?;
    text.lines().map(|line| Ok(serde_json::from_str(line)?)).collect()
}

pub fn checkout() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}
