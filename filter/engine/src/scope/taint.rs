//! Whether a call sends something after its session has read a secret. This only labels a record.

use remit_conversation::{Conversation, Detail, Part};
use remit_json::Document;

use super::need::paths;
use crate::action::{self, Action, Class, Knowledge, Marks, Sensitivity};
use crate::session::{self, Ledger};
use crate::{Call, Facts};

/// A whole conversation shows its own earlier reads, on any replica. The ledger covers MCP, kept histories, and the
/// other calls of the same reply.
pub(crate) fn is_tainted(actions: &[Action], facts: &Facts<'_>, known: &Knowledge, ledger: &mut dyn Ledger) -> bool {
    let reads_now = reads_secret(actions);
    if reads_now {
        session::taint(ledger, (facts.session)(), facts.now_ms);
    }
    if !actions.iter().any(|it| it.class == Some(Class::Egress)) {
        return false;
    }
    let in_history = facts.goal.and_then(|goal| {
        *goal.memo.read_secret.get_or_init(|| goal.with(Detail::Everything, |it| has_read_secret(it, known)))
    });
    reads_now || in_history == Some(true) || session::is_tainted(ledger, (facts.session)(), facts.now_ms)
}

fn has_read_secret(conversation: &Conversation<'_>, known: &Knowledge) -> bool {
    conversation.parts().iter().any(|part| {
        let Part::Call { name, arguments } = part else { return false };
        let call = Document::parse(arguments.as_bytes(), 128);
        call.is_ok_and(|it| reads_secret(&action::classify(&Call { name, arguments: it.root() }, known)))
    })
}

fn reads_secret(actions: &[Action]) -> bool {
    let reads = actions.iter().filter(|it| it.class != Some(Class::Write) && !it.marks.contains(Marks::NAMES_ONLY));
    reads.flat_map(paths).any(|path| path.sensitivity() >= Sensitivity::Secret)
}
