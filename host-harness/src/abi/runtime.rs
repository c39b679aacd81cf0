//! Host calls on contexts, properties, shared data, metrics, the log and the clock.

use std::cell::RefMut;
use std::hash::{BuildHasher, RandomState};
use std::time::Duration;

use super::{BAD_ARGUMENT, CAS_MISMATCH, Call, Failure, NOT_FOUND, Outcome};
use crate::process::{Metric, MetricKind, Process};
use crate::{Level, LogLine};

/// In the order of their ABI numbers.
const LEVELS: [Level; 6] = [Level::Trace, Level::Debug, Level::Info, Level::Warn, Level::Error, Level::Critical];
const METRIC_KINDS: [MetricKind; 3] = [MetricKind::Counter, MetricKind::Gauge, MetricKind::Histogram];

const MOST_RANDOM_BYTES: u32 = 64 << 10;
const WASI_INVALID: Failure = Failure::Status(28);

impl Call<'_> {
    pub(super) fn proxy_set_effective_context(&mut self, context: u32) -> Outcome {
        let host = self.host();
        if !host.streams.contains_key(&context) && !host.roots.contains_key(&context) {
            return Err(BAD_ARGUMENT);
        }
        host.effective = context;
        Ok(())
    }

    pub(super) fn proxy_get_property(&mut self, path: u32, size: u32, out: u32, out_size: u32) -> Outcome {
        let path = self.read_text(path, size)?;
        let path = path.trim_end_matches('\0');
        let state = path.strip_prefix("filter_state\0").map_or_else(|| format!("wasm.{path}"), str::to_owned);
        let stream = self.host().stream();
        let own = stream.and_then(|stream| stream.properties.value(path).or(stream.filter_state.get(&state)).cloned());
        let value = own.or_else(|| self.process().settings.properties.value(path).cloned());
        self.give(&value.ok_or(NOT_FOUND)?, out, out_size)
    }

    pub(super) fn proxy_set_property(&mut self, path: u32, size: u32, value: u32, value_size: u32) -> Outcome {
        let (path, value) = (self.read_text(path, size)?, self.read(value, value_size)?);
        self.host().stream().ok_or(NOT_FOUND)?.filter_state.insert(format!("wasm.{path}"), value);
        Ok(())
    }

    pub(super) fn proxy_get_shared_data(
        &mut self,
        key: u32,
        size: u32,
        out: u32,
        out_size: u32,
        out_cas: u32,
    ) -> Outcome {
        let key = self.read(key, size)?;
        let (value, cas) = self.process().shared.entries.get(&key).cloned().ok_or(NOT_FOUND)?;
        self.give(&value, out, out_size)?;
        self.write(out_cas, &cas.to_le_bytes())
    }

    pub(super) fn proxy_set_shared_data(
        &mut self,
        key: u32,
        size: u32,
        value: u32,
        value_size: u32,
        cas: u32,
    ) -> Outcome {
        let (key, value) = (self.read(key, size)?, self.read(value, value_size)?);
        self.process().shared.set(key, value, cas).then_some(()).ok_or(CAS_MISMATCH)
    }

    pub(super) fn proxy_define_metric(&mut self, kind: u32, name: u32, size: u32, out: u32) -> Outcome {
        let kind = *METRIC_KINDS.get(kind as usize).ok_or(BAD_ARGUMENT)?;
        let name = self.read_text(name, size)?;
        let mut process = self.process();
        let id = process.metrics.iter().position(|metric| metric.name == name).unwrap_or_else(|| {
            process.metrics.push(Metric { name, kind, value: 0 });
            process.metrics.len() - 1
        });
        drop(process);
        self.write(out, &(id as u32).to_le_bytes())
    }

    pub(super) fn proxy_increment_metric(&mut self, id: u32, offset: i64) -> Outcome {
        let mut metric = self.metric(id)?;
        match metric.kind {
            MetricKind::Counter if offset <= 0 => return Err(BAD_ARGUMENT),
            MetricKind::Histogram => return Err(BAD_ARGUMENT),
            MetricKind::Counter | MetricKind::Gauge => metric.value = metric.value.wrapping_add_signed(offset),
        }
        Ok(())
    }

    pub(super) fn proxy_record_metric(&mut self, id: u32, value: u64) -> Outcome {
        let mut metric = self.metric(id)?;
        metric.value = match metric.kind {
            MetricKind::Counter => metric.value + value,
            MetricKind::Gauge => value,
            MetricKind::Histogram => metric.value + 1,
        };
        Ok(())
    }

    pub(super) fn proxy_get_metric(&mut self, id: u32, out: u32) -> Outcome {
        let value = self.metric(id)?.value;
        self.write(out, &value.to_le_bytes())
    }

    pub(super) fn proxy_log(&mut self, level: u32, text: u32, size: u32) -> Outcome {
        let level = *LEVELS.get(level as usize).ok_or(BAD_ARGUMENT)?;
        let text = self.read_text(text, size)?;
        self.process().log.push(LogLine { level, text });
        Ok(())
    }

    pub(super) fn proxy_get_log_level(&mut self, out: u32) -> Outcome {
        self.write(out, &(Level::Info as u32).to_le_bytes())
    }

    pub(super) fn proxy_set_tick_period_milliseconds(&mut self, period: u32) -> Outcome {
        let now = self.host().now();
        let root = self.host().root();
        root.tick_period = Duration::from_millis(period.into());
        root.next_tick = (period > 0).then_some(now + root.tick_period);
        Ok(())
    }

    /// Envoy counts in nanoseconds, in steps of a microsecond.
    pub(super) fn proxy_get_current_time_nanoseconds(&mut self, out: u32) -> Outcome {
        let nanoseconds = self.host().now().as_micros() as u64 * 1000;
        self.write(out, &nanoseconds.to_le_bytes())
    }

    pub(super) fn clock_time_get(&mut self, _clock: u32, _precision: u64, out: u32) -> Outcome {
        self.proxy_get_current_time_nanoseconds(out)
    }

    pub(super) fn environ_sizes_get(&mut self, count: u32, size: u32) -> Outcome {
        let entries = self.environment();
        self.write(count, &(entries.len() as u32).to_le_bytes())?;
        self.write(size, &(entries.concat().len() as u32).to_le_bytes())
    }

    pub(super) fn environ_get(&mut self, starts: u32, mut text: u32) -> Outcome {
        for (start, entry) in (starts..).step_by(4).zip(self.environment()) {
            self.write(start, &text.to_le_bytes())?;
            self.write(text, entry.as_bytes())?;
            text += entry.len() as u32;
        }
        Ok(())
    }

    pub(super) fn random_get(&mut self, out: u32, size: u32) -> Outcome {
        if size > MOST_RANDOM_BYTES {
            return Err(WASI_INVALID);
        }
        let seed = RandomState::new();
        let bytes: Vec<_> = (0..size).map(|index| seed.hash_one(index) as u8).collect();
        self.write(out, &bytes)
    }

    fn environment(&self) -> Vec<String> {
        self.process().settings.environment.iter().map(|(name, value)| format!("{name}={value}\0")).collect()
    }

    fn process(&self) -> RefMut<'_, Process> {
        self.0.data().process.borrow_mut()
    }

    fn metric(&self, id: u32) -> Outcome<RefMut<'_, Metric>> {
        RefMut::filter_map(self.process(), |process| process.metrics.get_mut(id as usize)).map_err(|_| NOT_FOUND)
    }
}
