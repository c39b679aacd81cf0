//! One loaded config, and the streams that run under it.

use std::{rc::Rc, time::Duration};

use proxy_wasm::{
    hostcalls,
    traits::{Context, HttpContext, RootContext},
    types::{ContextType, LogLevel},
};
use remit_engine::{Policy, descriptor::Status};
use remit_protocol::CREDENTIAL_VARIABLE;
use remit_wire::Settings;

use crate::{
    asking::{self, Desk},
    caller::Callers,
    http::{self, Stream},
    log, metrics, now_ms, wasi,
};

/// How often the descriptor gauges are brought up to date.
const TICK: Duration = Duration::from_secs(10);
/// A desk ticks more often than that. This is a little less, since a timer can fire early by the wall clock.
const REPORT_MS: u64 = 9_000;

pub struct Root {
    id: u32,
    plugin: Option<Rc<Plugin>>,
    reported_ms: Option<u64>,
}

pub struct Plugin {
    pub policy: Policy,
    pub settings: Rc<Settings>,
    pub callers: Callers,
    pub digest: remit_config::Digest,
    pub end_user_header: Option<String>,
    /// `None` if no call can wait.
    pub desk: Option<Desk>,
}

impl Root {
    pub fn new(id: u32) -> Self {
        Self { id, plugin: None, reported_ms: None }
    }

    fn desk(&self) -> Option<&Desk> {
        self.plugin.as_ref()?.desk.as_ref()
    }

    fn report(&mut self) {
        let now = now_ms();
        if let Some(plugin) =
            self.plugin.as_ref().filter(|_| self.reported_ms.is_none_or(|then| now.abs_diff(then) >= REPORT_MS))
        {
            metrics::report(plugin.policy.health(now));
            self.reported_ms = Some(now);
        }
    }

    fn wake(&self, streams: impl IntoIterator<Item = u32>) {
        for stream in streams {
            http::wake(stream);
            let _ = hostcalls::set_effective_context(self.id);
        }
    }
}

impl Context for Root {
    fn on_http_call_response(&mut self, token: u32, header_count: usize, body_size: usize, _: usize) {
        self.wake(self.desk().and_then(|desk| desk.hear(token, asking::read_answer(header_count, body_size))));
    }
}

impl RootContext for Root {
    fn on_configure(&mut self, _: usize) -> bool {
        let mut config = match remit_config::load(&self.get_plugin_configuration().unwrap_or_default()) {
            Ok(config) => config,
            Err(error) => {
                log(LogLevel::Error, &format!("remit config rejected: {error}"));
                return false;
            }
        };
        if let Some(tracer) = &mut config.policy.tracer {
            tracer.start(wasi::secret(CREDENTIAL_VARIABLE).as_deref(), wasi::nonce().as_deref());
        }
        let callers = Callers::new(config.identity);
        for warning in config.warnings.iter().chain(&unbound(&config.policy)) {
            log(LogLevel::Warn, &format!("remit config: {warning}"));
        }
        self.plugin = Some(Rc::new(Plugin {
            policy: config.policy,
            settings: Rc::new(config.wire),
            callers,
            digest: config.digest,
            end_user_header: config.end_user_header,
            desk: Desk::new(config.console, config.checker),
        }));
        log(LogLevel::Info, &format!("remit config {} loaded", config.digest));
        metrics::report_digest(config.digest);
        self.set_tick_period(TICK);
        self.desk().inspect(|desk| desk.hurry());
        self.reported_ms = None;
        self.report();
        true
    }

    fn on_tick(&mut self) {
        self.report();
        self.wake(self.desk().map(Desk::tick).unwrap_or_default());
    }

    fn create_http_context(&self, id: u32) -> Option<Box<dyn HttpContext>> {
        Some(Box::new(Stream::new(id, Rc::clone(self.plugin.as_ref()?))))
    }

    fn get_type(&self) -> Option<ContextType> {
        Some(ContextType::HttpContext)
    }
}

/// The descriptors that are sound but do not bind now. The config's own warnings cover those that never will.
fn unbound(policy: &Policy) -> Vec<String> {
    let reports = policy.descriptors().map(|store| store.report(now_ms())).unwrap_or_default();
    let late = reports
        .iter()
        .enumerate()
        .filter(|(_, report)| matches!(report.status, Status::NotBegun | Status::Expired | Status::Tied));
    late.map(|(at, report)| format!("intent_descriptor.descriptors[{at}] does not bind: {}", report.status)).collect()
}
