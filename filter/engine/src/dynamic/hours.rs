//! The operator's working hours.

use jiff::Timestamp;
use jiff::civil::Time;
use jiff::tz::Offset;
use serde::Deserialize;

const DAYS: [&str; 7] = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];

/// When calls are expected. A window that ends before it starts runs past midnight, and belongs to its first day.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "Typed")]
pub struct Hours {
    days: [bool; 7],
    from: Time,
    to: Time,
    offset: Offset,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Typed {
    days: Option<Vec<String>>,
    from: String,
    to: String,
    utc_offset: Option<String>,
}

/// A time as policies see it, on the operator's clock.
#[derive(Clone, Debug)]
pub(super) struct Moment {
    pub epoch: i64,
    pub hour: i8,
    pub day: &'static str,
    pub iso: String,
    pub is_out_of_hours: bool,
}

impl Moment {
    pub fn new(now_ms: u64, hours: Option<&Hours>) -> Self {
        let now = Timestamp::from_second((now_ms / 1000) as i64).unwrap_or(Timestamp::MAX);
        let offset = hours.map_or(Offset::UTC, |hours| hours.offset);
        let local = offset.to_datetime(now);
        let day = local.weekday().to_monday_zero_offset() as usize;
        Self {
            epoch: now.as_second(),
            hour: local.hour(),
            day: DAYS.get(day).copied().unwrap_or_default(),
            iso: now.display_with_offset(offset).to_string(),
            is_out_of_hours: hours.is_some_and(|hours| !hours.include(day, local.time())),
        }
    }
}

impl Hours {
    fn include(&self, day: usize, time: Time) -> bool {
        let works = |day: usize| self.days.get(day % 7) == Some(&true);
        if self.from < self.to {
            works(day) && (self.from..self.to).contains(&time)
        } else {
            works(day) && time >= self.from || works(day + 6) && time < self.to
        }
    }
}

impl TryFrom<Typed> for Hours {
    type Error = &'static str;

    fn try_from(typed: Typed) -> Result<Self, &'static str> {
        let mut days = [typed.days.is_none(); 7];
        for name in typed.days.iter().flatten().map(|name| name.trim().to_ascii_lowercase()) {
            let day = DAYS.iter().zip(&mut days).find(|(day, _)| name.len() >= 3 && day.starts_with(&name));
            *day.ok_or("days are mon, tue, wed, thu, fri, sat and sun")?.1 = true;
        }
        let time = |text: &str| {
            let (hour, minute) = clock(text).filter(|(hour, minute)| *hour < 24 || (*hour, *minute) == (24, 0))?;
            Time::new(hour % 24, minute, 0, 0).ok()
        };
        let (from, to) = time(&typed.from).zip(time(&typed.to)).ok_or("from and to are times such as 08:30")?;
        let offset = offset(typed.utc_offset.as_deref().unwrap_or("+00:00")).ok_or("utc_offset looks like +01:00")?;
        Ok(Self { days, from, to, offset })
    }
}

fn offset(text: &str) -> Option<Offset> {
    let (sign, rest) = text.trim().split_at_checked(1)?;
    let sign = [("+", 60), ("-", -60)].iter().find(|(known, _)| *known == sign)?.1;
    let (hours, minutes) = clock(rest)?;
    Offset::from_seconds(sign * (i32::from(hours) * 60 + i32::from(minutes))).ok()
}

fn clock(text: &str) -> Option<(i8, i8)> {
    let (hour, minute) = text.trim().split_once(':')?;
    hour.parse().ok().zip(minute.parse().ok()).filter(|(hour, minute)| *hour >= 0 && (0..60).contains(minute))
}
