pub(crate) fn is_sub_agent(_: &str) -> bool {
    false
}
