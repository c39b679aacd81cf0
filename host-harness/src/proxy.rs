use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::Duration;

use crate::process::Process;
use crate::worker::Worker;
use crate::{Direction, Fault, Frame, Headers, LogLine, Message, Plugin, Properties, Settings};

/// One Envoy process: a VM for each worker, over common shared data, metrics, log and clock.
pub struct Proxy {
    plugin: Plugin,
    process: Rc<RefCell<Process>>,
    workers: Vec<Worker>,
}

/// One HTTP exchange on one worker.
#[derive(Clone, Copy, Debug)]
pub struct StreamId {
    worker: usize,
    context: u32,
}

/// An HTTP call that the module made. It belongs to the root context, so it outlives its stream.
#[derive(Clone, Debug)]
pub struct Callout {
    pub cluster: String,
    pub request: Message,
    pub worker: usize,
    pub(crate) root: u32,
    /// Tells it from the worker's other callouts.
    pub token: u32,
    pub(crate) deadline: Option<Duration>,
}

impl Proxy {
    pub fn start(plugin: &Plugin, settings: Settings, config: &[u8]) -> Result<Self, Fault> {
        let count = settings.workers;
        let process = Rc::new(RefCell::new(Process { settings, ..Process::default() }));
        let workers = (0..count).map(|index| Worker::start(plugin, &process, index));
        let workers = workers.collect::<Result<_, _>>()?;
        let mut proxy = Self { plugin: plugin.clone(), process, workers };
        proxy.configure(config)?;
        Ok(proxy)
    }

    /// Applies a config to later streams. A throwaway VM tries it first; if that refuses, the old config stays.
    pub fn configure(&mut self, config: &[u8]) -> Result<(), Fault> {
        Worker::start(&self.plugin, &self.process, usize::MAX)?.configure(config)?;
        self.workers.iter_mut().try_for_each(|worker| worker.configure(config))
    }

    /// Opens a stream. `connection` holds its own properties, such as the peer's certificate.
    pub fn open(&mut self, worker: usize, connection: Properties) -> Result<StreamId, Fault> {
        let context = self.worker(worker)?.open(connection)?;
        Ok(StreamId { worker, context })
    }

    /// Hands the filter a frame from the client (`Request`) or from the upstream (`Response`).
    pub fn send(&mut self, stream: StreamId, direction: Direction, frame: Frame) -> Result<(), Fault> {
        self.worker(stream.worker)?.receive(stream.context, direction, frame)
    }

    /// What has reached the upstream (`Request`) or the client (`Response`).
    pub fn delivered(&mut self, stream: StreamId, direction: Direction) -> Result<&Message, Fault> {
        Ok(&self.worker(stream.worker)?.flow(stream.context, direction)?.delivered)
    }

    /// Ends a stream and returns its filter state, as an access logger would see it.
    pub fn close(&mut self, stream: StreamId) -> Result<BTreeMap<String, Vec<u8>>, Fault> {
        self.worker(stream.worker)?.close(stream.context)
    }

    /// The callouts that await an answer.
    pub fn callouts(&self) -> Vec<Callout> {
        self.process.borrow().callouts.clone()
    }

    /// Answers a callout. A message without headers is a reset.
    pub fn answer(&mut self, callout: &Callout, reply: Message) -> Result<(), Fault> {
        let same = |other: &mut Callout| (other.worker, other.token) == (callout.worker, callout.token);
        let pending = self.process.borrow_mut().callouts.extract_if(.., same).next();
        pending.ok_or(Fault::Unknown("pending callout"))?;
        self.worker(callout.worker)?.answer(callout, reply)
    }

    /// Moves the clock on, firing each tick and timing out each callout (as a 504) at its own moment.
    pub fn advance(&mut self, by: Duration) -> Result<(), Fault> {
        let until = self.process.borrow().settings.now + by;
        while let Some(now) = self.next_timer().filter(|moment| *moment <= until) {
            self.process.borrow_mut().settings.now = now;
            for callout in self.callouts().iter().filter(|callout| callout.deadline == Some(now)) {
                let headers = Headers::from_iter([(":status", "504")]);
                self.answer(callout, Message { headers, ..Message::default() })?;
            }
            self.workers.iter_mut().try_for_each(|worker| worker.tick(now))?;
        }
        self.process.borrow_mut().settings.now = until;
        Ok(())
    }

    /// Makes the next `count` conditional writes to existing shared data fail, as if another worker wrote first.
    pub fn lose_races(&mut self, count: usize) {
        self.process.borrow_mut().shared.races_to_lose = count;
    }

    pub fn shared_data(&self) -> BTreeMap<Vec<u8>, Vec<u8>> {
        let entries = &self.process.borrow().shared.entries;
        entries.iter().map(|(key, (value, _))| (key.clone(), value.clone())).collect()
    }

    /// Each metric under the module's own name for it, without Envoy's `wasmcustom.` prefix.
    pub fn metrics(&self) -> BTreeMap<String, u64> {
        let metrics = &self.process.borrow().metrics;
        metrics.iter().map(|metric| (metric.name.clone(), metric.value)).collect()
    }

    /// The wasm instructions run so far, if the plugin was [compiled to count](Plugin::compile_counting) them.
    pub fn instructions(&self) -> u64 {
        self.process.borrow().instructions
    }

    pub fn log(&self) -> Vec<LogLine> {
        self.process.borrow().log.clone()
    }

    fn next_timer(&self) -> Option<Duration> {
        let deadlines = self.callouts().into_iter().filter_map(|callout| callout.deadline);
        self.workers.iter().filter_map(Worker::next_tick).chain(deadlines).min()
    }

    fn worker(&mut self, index: usize) -> Result<&mut Worker, Fault> {
        self.workers.get_mut(index).ok_or(Fault::Unknown("worker"))
    }
}
