//! One instance of the module, and the state that its host calls act on.

use std::cell::RefCell;
use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;
use std::time::Duration;

use wasmtime::{Instance, Memory, Store, StoreLimits, StoreLimitsBuilder, TypedFunc, WasmParams, WasmResults};

use crate::process::Process;
use crate::stream::Stream;
use crate::{Direction, Fault, Level, Message, Plugin};

const MEMORY_LIMIT: usize = 1 << 30;
const FUEL: u64 = 1 << 60;

pub(crate) struct Vm {
    store: Store<Host>,
    instance: Instance,
}

#[derive(Default)]
pub(crate) struct Host {
    pub process: Rc<RefCell<Process>>,
    pub worker: usize,
    pub roots: BTreeMap<u32, Root>,
    pub streams: BTreeMap<u32, Stream>,
    /// The context that host calls apply to.
    pub effective: u32,
    /// What Envoy does only once the running callback has returned.
    pub deferred: VecDeque<(u32, Deferred)>,
    /// Present only during `proxy_on_http_call_response`.
    pub callout_reply: Option<Message>,
    pub last_token: u32,
    pub memory: Option<Memory>,
    pub allocate: Option<Rc<TypedFunc<u32, u32>>>,
    /// After a trap the VM is never entered again.
    pub failed: bool,
    limits: StoreLimits,
}

#[derive(Default)]
pub(crate) struct Root {
    pub config: Vec<u8>,
    pub tick_period: Duration,
    pub next_tick: Option<Duration>,
}

pub(crate) enum Deferred {
    Resume(Direction),
    Reset,
    Reply(Message),
}

impl Vm {
    pub fn new(plugin: &Plugin, process: &Rc<RefCell<Process>>, worker: usize) -> Result<Self, Fault> {
        let limits = StoreLimitsBuilder::new().memory_size(MEMORY_LIMIT).build();
        let host = Host { process: Rc::clone(process), worker, limits, ..Host::default() };
        let mut store = Store::new(plugin.0.module().engine(), host);
        store.limiter(|host| &mut host.limits);
        // This fails, and nothing is counted, unless the plugin was compiled to count.
        let _ = store.set_fuel(FUEL);
        let load = |error| Fault::Load(format!("{error:#}"));
        let instance = plugin.0.instantiate(&mut store).map_err(load)?;
        let allocate = instance.get_typed_func(&mut store, "malloc");
        let allocate =
            allocate.or_else(|_| instance.get_typed_func(&mut store, "proxy_on_memory_allocate")).map_err(load)?;
        store.data_mut().allocate = Some(Rc::new(allocate));
        store.data_mut().memory = instance.get_memory(&mut store, "memory");
        Ok(Self { store, instance })
    }

    /// Runs a callback for `context`. Gives `None` if the module does not export it or has trapped before.
    pub fn call<P: WasmParams, R: WasmResults>(
        &mut self,
        callback: &'static str,
        context: u32,
        params: P,
    ) -> Result<Option<R>, Fault> {
        let function = self.instance.get_func(&mut self.store, callback);
        let Some(function) = function.filter(|_| !self.host().failed) else {
            return Ok(None);
        };
        self.host_mut().effective = context;
        let result = function.typed(&self.store).and_then(|typed| typed.call(&mut self.store, params));
        if let Ok(left) = self.store.get_fuel() {
            self.host().process.borrow_mut().instructions += FUEL - left;
            let _ = self.store.set_fuel(FUEL);
        }
        result.map(Some).map_err(|error| {
            self.host_mut().failed = true;
            error.downcast().unwrap_or_else(|error| {
                // The SDK logs a panic's message just before it traps.
                let log = &self.host().process.borrow().log;
                let panic = log.last().filter(|line| line.level == Level::Critical);
                let panic = panic.map_or("", |line| &line.text);
                Fault::Trap { callback, cause: format!("{panic} {error:#}") }
            })
        })
    }

    pub fn host(&self) -> &Host {
        self.store.data()
    }

    pub fn host_mut(&mut self) -> &mut Host {
        self.store.data_mut()
    }
}

impl Host {
    /// The effective context, if that is a stream.
    pub fn stream(&mut self) -> Option<&mut Stream> {
        self.streams.get_mut(&self.effective)
    }

    /// The effective context, or its parent if that is a stream.
    pub fn root_id(&self) -> u32 {
        self.streams.get(&self.effective).map_or(self.effective, |stream| stream.root)
    }

    pub fn root(&mut self) -> &mut Root {
        self.roots.entry(self.root_id()).or_default()
    }

    pub fn now(&self) -> Duration {
        self.process.borrow().settings.now
    }

    pub fn buffer_limit(&self) -> usize {
        self.process.borrow().settings.buffer_limit
    }
}
