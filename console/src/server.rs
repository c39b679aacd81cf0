//! Starts and stops a console.

use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::{Arc, mpsc};
use std::thread::JoinHandle;
use std::time::Duration;
use std::{fs, thread};

use anyhow::{Context, Result, ensure};
use hyper_util::rt::{TokioExecutor, TokioIo};
use hyper_util::server::conn::auto;
use hyper_util::server::graceful::GracefulShutdown;
use hyper_util::service::TowerToHyperService;
use remit_config_file::{Document, TRUSTED_KEY};
use remit_engine::approval::Cosigner;
use tokio::net::{TcpListener, TcpSocket};
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::watch;

use crate::failure::{Failure, log};
use crate::http::{self, App};
use crate::secrets::hash;
use crate::store::Store;
use crate::triage::Triage;
use crate::webhook::Webhook;
use crate::{Options, Secret, Secrets, WebUrl};

/// Each held call is a stream, and a proxy's worker sends them all down one connection.
const MAX_STREAMS: u32 = 16_384;
const BACKLOG: u32 = 4096;
const GRACE: Duration = Duration::from_secs(5);

/// A running console, on threads of its own. Dropping it stops it.
pub struct Console {
    pub address: SocketAddr,
    /// Where its page is, with no slash at the end.
    pub url: String,
    pub cosigner: Cosigner,
    /// For the VM's `REMIT_FILTER_TOKEN`.
    pub filter_token: String,
    pub admin_token: String,
    /// Logs one browser in as the admin, within 15 minutes.
    pub login_link: String,
    closing: watch::Sender<bool>,
    thread: Option<JoinHandle<()>>,
}

impl Console {
    /// Returns once it serves.
    pub fn start(options: Options) -> Result<Self> {
        let (ready, started) = mpsc::channel();
        let thread = thread::Builder::new().name("remit-console".into()).spawn(move || {
            let run = || tokio::runtime::Runtime::new()?.block_on(serve(options, &ready));
            if let Err(error) = run() {
                drop(ready.send(Err(error)));
            }
        })?;
        let mut console: Self = started.recv().context("the console stopped as it started")??;
        console.thread = Some(thread);
        Ok(console)
    }

    /// Blocks until a signal has stopped it; see [`Options::stops_on_signal`].
    pub fn wait(mut self) {
        self.join();
    }

    fn join(&mut self) {
        drop(self.thread.take().map(JoinHandle::join));
    }
}

impl Drop for Console {
    /// Answers those who wait, finishes what has begun, and closes the database.
    fn drop(&mut self) {
        self.closing.send_replace(true);
        self.join();
    }
}

impl Options {
    /// Reads the secrets and makes those that are missing.
    pub fn secrets(&self) -> Result<Secrets> {
        Secrets::load(&self.state, &self.config_texts(TRUSTED_KEY)?)
    }

    /// The string or strings at a place in the config, which may be one that the filter would not load yet.
    fn config_texts(&self, place: &[&str]) -> Result<Vec<String>> {
        if !self.config.exists() {
            return Ok(Vec::new());
        }
        let text = String::from_utf8(remit_config_file::read(&self.config)?).map_err(Into::into);
        let document = text.and_then(Document::parse);
        let document = document.with_context(|| format!("cannot read the config {}", self.config.display()))?;
        let value = document.value(place).unwrap_or_default();
        let values = value.as_array().map_or(std::slice::from_ref(&value), Vec::as_slice);
        Ok(values.iter().filter_map(|value| value.as_str().map(str::to_owned)).collect())
    }
}

async fn serve(options: Options, ready: &mpsc::Sender<Result<Console>>) -> Result<()> {
    let secrets = options.secrets()?;
    let cosigner = secrets.cosigner();
    let named = options.config_texts(&["console", "cosigner"])?;
    ensure!(
        named.iter().all(|named| named.parse() == Ok(cosigner)),
        "{} names another cosigner than this console's {cosigner}, so the filter would take none of its approvals; \
         give it that key in REMIT_COSIGNER_KEY, or run `remit serve --init` to name this one",
        options.config.display()
    );
    let listener = listen(options.listen).with_context(|| format!("cannot listen on {}", options.listen))?;
    let address = listener.local_addr()?;
    let local_url = format!("http://{}", reachable(address));
    let url = options.public_url.as_ref().map_or(local_url.clone(), WebUrl::origin);
    let store = Arc::new(Store::open(&options, &secrets).await?);
    let webhook = match options.webhook.clone() {
        Some(target) => Some(Webhook::new(target, options.state.ensure(Secret::WebhookSecret)?, &url)),
        None => None,
    };
    let closing = watch::Sender::new(false);
    if options.stops_on_signal {
        for kind in [SignalKind::interrupt(), SignalKind::terminate()] {
            let (mut signal, closing) = (signal(kind)?, closing.clone());
            tokio::spawn(async move { closing.send_replace(signal.recv().await.is_some()) });
        }
    }
    // A replica that is given all its secrets and a database has no state folder.
    let url_file = options.state.url_file();
    if options.state.path.exists() {
        fs::write(&url_file, &local_url).with_context(|| format!("cannot write {}", url_file.display()))?;
    }

    let (filter_token, admin_token) = (secrets.filter_token.clone(), secrets.admin_token.clone());
    let triage = start_triage(&options, &store, &closing).await;
    let app =
        Arc::new(App::new(options, secrets, store.clone(), triage.clone(), webhook, url.clone(), closing.subscribe()));
    let login_link = app.login_link(&hash(&admin_token)).await.map_err(Failure::into_error)?;
    let console = Console { address, url, cosigner, filter_token, admin_token, login_link, closing, thread: None };
    drop(ready.send(Ok(console)));

    let upkeep = tokio::spawn({
        let store = store.clone();
        async move { store.keep_up().await }
    });
    accept(listener, app).await;
    upkeep.abort();
    if fs::read_to_string(&url_file).is_ok_and(|named| named == local_url) {
        drop(fs::remove_file(url_file));
    }
    drop(tokio::time::timeout(GRACE, store.close()).await);
    if let Some(triage) = triage {
        drop(tokio::time::timeout(GRACE, triage.close()).await);
    }
    Ok(())
}

/// Approvals go on without it.
async fn start_triage(options: &Options, store: &Store, closing: &watch::Sender<bool>) -> Option<Arc<Triage>> {
    let triage = Triage::open(options, options.triage.clone()?, store.hub.page.clone()).await;
    let triage = Arc::new(triage.inspect_err(|error| log(format_args!("triage is off: {error:#}"))).ok()?);
    triage.start(closing);
    Some(triage)
}

fn listen(address: SocketAddr) -> std::io::Result<TcpListener> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    socket.set_reuseaddr(true)?;
    socket.bind(address)?;
    socket.listen(BACKLOG)
}

fn reachable(mut address: SocketAddr) -> SocketAddr {
    if address.ip().is_unspecified() {
        address.set_ip(if address.is_ipv4() { Ipv4Addr::LOCALHOST.into() } else { Ipv6Addr::LOCALHOST.into() });
    }
    address
}

/// Serves HTTP/1.1 and h2c until the console closes.
async fn accept(listener: TcpListener, app: Arc<App>) {
    let service = TowerToHyperService::new(http::router(app.clone()));
    let mut builder = auto::Builder::new(TokioExecutor::new());
    builder.http2().max_concurrent_streams(MAX_STREAMS).max_pending_accept_reset_streams(MAX_STREAMS as usize);
    let connections = GracefulShutdown::new();
    loop {
        let accepted = tokio::select! {
            accepted = listener.accept() => accepted,
            () = app.closed() => break,
        };
        match accepted {
            Ok((stream, _)) => {
                drop(stream.set_nodelay(true));
                let connection = builder.serve_connection(TokioIo::new(stream), service.clone());
                tokio::spawn(connections.watch(connection.into_owned()));
            }
            Err(error) => {
                log(format_args!("cannot accept a connection: {error}"));
                tokio::time::sleep(Duration::from_millis(100)).await;
            }
        }
    }
    drop(listener);
    drop(tokio::time::timeout(GRACE, connections.shutdown()).await);
}
