//! One loaded config, and the streams that run under it.

use std::{rc::Rc, time::Duration};

use proxy_wasm::{
    traits::{Context, HttpContext, RootContext},
    types::{ContextType, LogLevel},
};
use remit_engine::{Policy, descriptor::Status};
use remit_wire::Settings;

use crate::{caller::Callers, http::Stream, log, metrics, now_ms};

/// How often the descriptor gauges are brought up to date.
const TICK: Duration = Duration::from_secs(10);

#[derive(Default)]
pub struct Root(Option<Rc<Plugin>>);

pub struct Plugin {
    pub policy: Policy,
    pub settings: Rc<Settings>,
    pub callers: Callers,
    pub digest: remit_config::Digest,
    pub end_user_header: Option<String>,
}

impl Context for Root {}

impl RootContext for Root {
    fn on_configure(&mut self, _: usize) -> bool {
        let config = match remit_config::load(&self.get_plugin_configuration().unwrap_or_default()) {
            Ok(config) => config,
            Err(error) => {
                log(LogLevel::Error, &format!("remit config rejected: {error}"));
                return false;
            }
        };
        let callers = Callers::new(config.identity);
        for warning in config.warnings.iter().chain(&unbound(&config.policy)) {
            log(LogLevel::Warn, &format!("remit config: {warning}"));
        }
        self.0 = Some(Rc::new(Plugin {
            policy: config.policy,
            settings: Rc::new(config.wire),
            callers,
            digest: config.digest,
            end_user_header: config.end_user_header,
        }));
        log(LogLevel::Info, &format!("remit config {} loaded", config.digest));
        metrics::report_digest(config.digest);
        self.set_tick_period(TICK);
        self.on_tick();
        true
    }

    fn on_tick(&mut self) {
        if let Some(plugin) = &self.0 {
            metrics::report(plugin.policy.health(now_ms()));
        }
    }

    fn create_http_context(&self, _: u32) -> Option<Box<dyn HttpContext>> {
        Some(Box::new(Stream::new(Rc::clone(self.0.as_ref()?))))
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
