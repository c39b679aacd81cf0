//! What Linux says about a process.

use std::{fs, thread, time::Duration};

use anyhow::{Context, Result, ensure};

/// V8 fences each linear memory with at least this much address space. Nothing else in Envoy reserves as much.
const FENCE: u64 = 3 << 30;

/// The microseconds that the scheduler has given to all of its threads.
pub fn cpu(pid: u32) -> Result<f64> {
    cpu_of_threads(pid, "")
}

/// As [`cpu`], for the threads whose name starts with `prefix`.
pub fn cpu_of_threads(pid: u32, prefix: &str) -> Result<f64> {
    // A running thread's total is stale, so let it finish its clean-up and go to sleep.
    thread::sleep(Duration::from_millis(3));
    let mut total = 0.0;
    for thread in fs::read_dir(format!("/proc/{pid}/task")).context("the benchmark needs Linux's /proc")? {
        let thread = thread?.path();
        if fs::read_to_string(thread.join("comm"))?.starts_with(prefix) {
            let fields = fs::read_to_string(thread.join("schedstat"))?;
            total += fields.split(' ').next().unwrap_or_default().parse::<f64>()? / 1000.0;
        }
    }
    ensure!(total > 0.0, "this kernel does not report scheduler time in schedstat");
    Ok(total)
}

/// The bytes of linear memory in all of its VMs. It never shrinks, so this is also the peak.
pub fn vm_memory(pid: u32) -> Result<f64> {
    let maps = fs::read_to_string(format!("/proc/{pid}/maps"))?;
    let regions: Vec<_> = maps.lines().filter_map(region).collect();
    let memories = regions.array_windows().filter_map(|[(size, access), (next_size, next_access)]| {
        (*access == "rw-p" && *next_access == "---p" && *next_size >= FENCE).then_some(*size as f64)
    });
    Some(memories.sum()).filter(|total| *total > 0.0).context("found no linear memory in Envoy's address space")
}

fn region(line: &str) -> Option<(u64, &str)> {
    let mut fields = line.split(['-', ' ']).map(|field| u64::from_str_radix(field, 16).ok());
    let (start, end) = (fields.next()??, fields.next()??);
    Some((end - start, line.split(' ').nth(1)?))
}

pub fn machine() -> Result<String> {
    let processors = fs::read_to_string("/proc/cpuinfo")?;
    let model = processors.lines().find_map(|line| line.strip_prefix("model name")?.split_once(": "));
    Ok(format!("{} cores of {}", thread::available_parallelism()?, model.map_or("an unnamed CPU", |(_, name)| name)))
}
