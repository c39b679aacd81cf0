//! What English words mean to a scope. Every word here is a base form in lower case.

mod effects;
mod goals;
mod prose;
mod tools;

pub(super) use effects::{Verb, irregular, is_any_change, is_light_verb, may_act, noun_in_any_form, only_asks, verb};
pub(super) use goals::{
    agrees, browses, is_brief, is_complaint, is_correspondence, is_courtesy, is_english, is_foreign, is_knowledge,
    is_no_limit, is_task_list, is_technical, is_vague, leads_to_verb, names_credentials, names_secrets, negates, obeys,
    opens_question, opens_statement, refers, wishes,
};
pub(super) use prose::{addresses_a_model, names_a_model, precedes_id, says_little, urges};
pub(crate) use tools::{
    PUBLISHING, SYSTEM_FOLDERS, UPLOADING, holds_code, is_disposable, is_measure, is_procedure, is_public_reference,
    is_remark, is_report, is_top_level_domain,
};
