//! What a broken or hostile upstream may do to a stream's events.

use serde_json::json;

use crate::{framing::Event, streams::reindexed};

/// The kind, the event that it hits, and where that goes or its new index. Any bytes will do.
#[derive(Clone, Copy, Debug)]
pub struct Damage(pub [u8; 3]);

pub fn damaged(mut events: Vec<Event>, damages: &[Damage]) -> Vec<Event> {
    for damage in damages {
        let ([kind, at, to], count) = (damage.0.map(usize::from), events.len());
        let at = at % count;
        match kind % 9 {
            0 | 1 if count == 1 => {}
            0 | 1 => drop(events.remove(at)),
            2 | 3 => events.insert(to % (count + 1), events[at].clone()),
            4 | 5 => {
                let event = events.remove(at);
                events.insert(to % count, event);
            }
            6 | 7 => events[at] = reindexed(&events[at], &json!(Some(to % 8).filter(|index| *index < 5))),
            _ => events.truncate(at + 1),
        }
    }
    events
}
