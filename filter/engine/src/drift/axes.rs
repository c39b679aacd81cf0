//! The four axes on which an action can leave its descriptor.

use crate::Reason;
use crate::action::{Action, Class, Host, Path, Resource, Sensitivity};
use crate::classes::{Classes, SECRETS};
use crate::descriptor::{AccessMode, Terms};

/// The action's drifts, with repeats.
pub(super) fn drifts(terms: &Terms, classes: &Classes, action: &Action) -> impl Iterator<Item = Reason> {
    let of_class = action.class.into_iter().flat_map(|class| {
        // Egress with no host in view, as in `send_message`, is still more than `none` allows.
        let sealed = class == Class::Egress
            && action.resources.iter().all(|it| !matches!(it, Resource::Host(_)))
            && (terms.egress_classes.as_ref()).is_some_and(Vec::is_empty);
        [
            (terms.access_mode == AccessMode::ReadOnly && class.mutates()).then_some(Reason::WriteUnderReadOnly),
            (terms.tool_classes.as_ref())
                .is_some_and(|declared| !declared.contains(&class))
                .then_some(Reason::UndeclaredToolClass),
            sealed.then_some(Reason::UndeclaredEgressClass),
        ]
    });
    let of_resources = action.resources.iter().map(|resource| match resource {
        Resource::Host(host) => egress(terms.egress_classes.as_ref()?, classes, host),
        Resource::Path(path) => data(terms.data_classes.as_ref()?, classes, action, path),
        Resource::Endpoint(..) | Resource::Recipient(_) => None,
    });
    of_class.chain(of_resources).flatten()
}

/// Whether a tool of unknown effect could break the descriptor.
pub(super) fn limits_effects(terms: &Terms) -> bool {
    terms.access_mode == AccessMode::ReadOnly || terms.tool_classes.is_some()
}

fn egress(declared: &[String], classes: &Classes, host: &Host) -> Option<Reason> {
    if host.is_metadata() {
        return Some(Reason::MetadataEgress);
    }
    let covered = declared.iter().any(|class| classes.holds_host(class, host));
    (!covered).then_some(Reason::UndeclaredEgressClass)
}

/// Only a positive sign is a drift: a file that no class recognises passes any list but `none`.
fn data(declared: &[String], classes: &Classes, action: &Action, path: &Path) -> Option<Reason> {
    let is_declared = |class: &str| declared.iter().any(|name| name == class);
    if !is_declared(SECRETS) {
        match action.sensitivity_of(path) {
            Sensitivity::CredentialStore => return Some(Reason::UndeclaredCredentialStore),
            Sensitivity::Secret | Sensitivity::SecretName => return Some(Reason::UndeclaredDataClass),
            Sensitivity::Ordinary => {}
        }
    }
    let labels = classes.labels(path);
    let foreign = !labels.is_empty() && !labels.into_iter().any(is_declared);
    (foreign || declared.is_empty()).then_some(Reason::UndeclaredDataClass)
}
