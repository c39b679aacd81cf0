//! Times as people type and read them. Inside, a time is seconds since the Unix epoch.

use std::time::{SystemTime, UNIX_EPOCH};

use jiff::Timestamp;

pub const DAY: u64 = 24 * 60 * 60;

pub fn now() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs()
}

pub fn millis(seconds: u64) -> u64 {
    seconds.saturating_mul(1000)
}

pub fn parse(typed: &str) -> Result<u64, &'static str> {
    let typed = typed.trim();
    let time = match typed.parse::<i64>() {
        // So few digits are a year or a date without hyphens, not a moment in the early 1970s.
        Ok(..100_000_000) => None,
        Ok(seconds) => Timestamp::from_second(seconds).ok(),
        Err(_) => typed.parse().or_else(|_| format!("{typed}T00:00Z").parse()).ok(),
    };
    time.and_then(|time| time.as_second().try_into().ok())
        .ok_or("expected a UTC date (2030-01-31), a time with its offset (2030-01-31T09:00Z) or Unix seconds")
}

pub fn display(seconds: u64) -> String {
    let time = seconds.try_into().ok().and_then(|seconds| Timestamp::from_second(seconds).ok());
    time.map_or_else(|| format!("Unix time {seconds}"), |time| time.to_string())
}
