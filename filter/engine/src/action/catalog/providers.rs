//! Tools whose shapes the model providers define. Their shells and patches are with the coding agents'.

use super::{Entry, Shape};
use crate::action::tool::Tool;

const COMMAND: &[&str] = &["command"];
#[rustfmt::skip]
const LOOKS: &[&str] = &["screenshot", "cursor_position", "zoom", "wait", "mouse_move", "move", "scroll"];
const TYPED: &[&str] = &["text", "keys", "key"];

pub(super) fn tool(name: &str, shape: Shape<'_>) -> Entry {
    let command = |choices| shape.selects("command", choices);
    Some(match name {
        "str_replace_based_edit_tool"
        | "str_replace_editor"
        | "text_editor"
        | "text_editor_code_execution"
        | "file_editor"
        | "fs_write"
        | "memory" => {
            if command(&["view"]) {
                Tool::READ.ignoring(COMMAND)
            } else if command(&["create", "write", "str_replace", "insert", "append", "undo_edit"]) {
                Tool::WRITE.ignoring(COMMAND)
            } else if command(&["delete"]) {
                Tool::DELETE.ignoring(COMMAND)
            } else if command(&["rename"]) {
                Tool { moves: true, ..Tool::WRITE.ignoring(COMMAND) }
            } else {
                Tool::WRITE
            }
        }
        // A click or a key can do whatever the desktop can.
        "computer" | "computer_use" | "computer_use_preview" => {
            let (key, other) = if shape.has("action") { ("action", "type") } else { ("type", "action") };
            if shape.selects(key, LOOKS) && shape.lacks(other) { Tool::READ } else { Tool::EXECUTE }.ignoring(TYPED)
        }
        _ => return None,
    })
}
