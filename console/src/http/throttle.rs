//! Slows and reports guessing. Only wrong credentials come here, so a guesser can lock nobody out.

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use axum::http::StatusCode;
use serde_json::json;

use super::App;
use crate::failure::{Failure, log};

const FREE_PER_MINUTE: u32 = 10;
const DELAY: Duration = Duration::from_secs(1);
const WRONG: &str = "this token, link or session is wrong or has ended";

/// The minute, and the wrong credentials seen in it.
#[derive(Default)]
pub struct Throttle(Mutex<(i64, u32)>);

impl Throttle {
    fn count(&self, now: i64) -> u32 {
        let mut seen = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let before = if seen.0 == now / 60 { seen.1 } else { 0 };
        *seen = (now / 60, before.saturating_add(1));
        seen.1
    }
}

impl App {
    pub(super) async fn wrong_guess(&self) -> Failure {
        let count = self.throttle.count(self.store.now());
        if count <= FREE_PER_MINUTE {
            return Failure::new(StatusCode::UNAUTHORIZED, WRONG);
        }
        if count == FREE_PER_MINUTE + 1 {
            log(format_args!("more than {FREE_PER_MINUTE} wrong credentials in a minute"));
            let (store, detail) = (self.store.clone(), json!({"wrong_in_a_minute": count}));
            tokio::spawn(async move { store.audit("(unknown)", "login.throttled", &detail).await });
        }
        tokio::time::sleep(DELAY).await;
        Failure::new(StatusCode::TOO_MANY_REQUESTS, format!("{WRONG}, like many others in the last minute"))
    }
}
