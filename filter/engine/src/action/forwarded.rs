//! Tools that only carry a call to another tool, as Cline's and Roo's `use_mcp_tool` does.

use remit_json::{Document, Kind};

use crate::Call;

const CARRIERS: &[&str] = &["use_mcp_tool", "call_mcp_tool"];
const KEYS: &[&str] = &["server_name", "tool_name", "arguments", "task_progress"];
/// For arguments that come as JSON inside a string.
const MAX_DEPTH: usize = 128;

/// What `read` makes of the call inside. `None` if there is none, or if it is in any way unclear.
pub(crate) fn with_inner<T>(call: &Call<'_>, read: impl Fn(&Call<'_>) -> T) -> Option<T> {
    if !CARRIERS.contains(&call.name) || !call.arguments.members().all(|(key, _)| KEYS.contains(&&*key)) {
        return None;
    }
    let text = |key| call.arguments.field(key).ok()??.as_str();
    let name = format!("mcp__{}__{}", text("server_name")?.replace('_', "-"), text("tool_name")?);
    let given = call.arguments.field("arguments").ok()?.filter(|it| it.kind() != Kind::Null);
    let source = given.map_or("{}".into(), |it| it.as_str().unwrap_or(it.raw().into()));
    let arguments = Document::parse(source.as_bytes(), MAX_DEPTH).ok()?;
    Some(read(&Call { name: &name, arguments: arguments.root() }))
}
