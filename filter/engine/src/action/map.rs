//! The operator's own account of tools.

/// Tools by name glob.
#[derive(Debug, Default)]
pub struct ToolMap {}
