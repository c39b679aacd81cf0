//! Wakes those who wait on the store. A wake-up says only where to look again.

use std::collections::{HashMap, HashSet};
use std::sync::{Mutex, MutexGuard, PoisonError};

use tokio::sync::watch;

const ENVELOPES: &str = "envelopes";
const PAGE: &str = "page";

pub enum News {
    /// The request with this id was decided.
    Decided(String),
    Envelopes,
    /// Only the page cares.
    Page,
}

impl News {
    /// As it travels between replicas.
    pub fn as_str(&self) -> &str {
        match self {
            Self::Decided(id) => id,
            Self::Envelopes => ENVELOPES,
            Self::Page => PAGE,
        }
    }

    pub fn parse(text: &str) -> Self {
        match text {
            ENVELOPES => Self::Envelopes,
            PAGE => Self::Page,
            id => Self::Decided(id.to_owned()),
        }
    }
}

/// Subscribe before reading the store, so that no change falls between the two.
#[derive(Default)]
pub struct Hub {
    requests: Mutex<HashMap<String, watch::Sender<()>>>,
    pub envelopes: watch::Sender<()>,
    pub page: watch::Sender<()>,
}

impl Hub {
    pub fn request(&self, id: &str) -> watch::Receiver<()> {
        self.requests().entry(id.to_owned()).or_default().subscribe()
    }

    pub fn publish(&self, news: &News) {
        match news {
            News::Decided(id) => self.requests().get(id).into_iter().for_each(|waiters| waiters.send_replace(())),
            News::Envelopes => self.envelopes.send_replace(()),
            News::Page => {}
        }
        self.page.send_replace(());
    }

    /// Wakes all who wait on a request that is not open, and forgets the requests on which nobody waits.
    pub fn wake_all_but(&self, open: &HashSet<String>) {
        self.requests().retain(|id, waiters| {
            if !open.contains(id) {
                waiters.send_replace(());
            }
            waiters.receiver_count() > 0
        });
    }

    fn requests(&self) -> MutexGuard<'_, HashMap<String, watch::Sender<()>>> {
        self.requests.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
