//! The working tools of coding agents: Claude Code, Codex, Gemini CLI, pi, OpenCode, SWE-agent,
//! OpenHands, Cline and Cursor. Many names are shared, so the table is by job.

use super::{Entry, Shape};
use crate::action::Marks;
use crate::action::role::{Role, Side};
use crate::action::tool::Tool;

const SHELL: Tool = Tool::EXECUTE
    .deferring_to(Role::Command)
    .keys(&[
        ("command", Role::Command),
        ("keystrokes", Role::Command),
        ("shell", Role::Shell),
        ("env", Role::Environment),
    ])
    .ignoring(&["description", "timeout", "timeout_ms", "prefix_rule", "user"]);
pub(super) const LIST: Tool = Tool::READ
    .marked(Marks::NAMES_ONLY)
    .keys(&[("pattern", Role::Glob), ("glob_pattern", Role::Glob)])
    .ignoring(EXCLUSIONS);
const SEARCH: Tool = Tool::READ
    .marked(Marks::RECURSIVE)
    .keys(&[("include", Role::Glob), ("include_pattern", Role::Glob), ("includePattern", Role::Glob)])
    .ignoring(EXCLUSIONS);
const EXCLUSIONS: &[&str] = &["ignore", "exclude", "excludePatterns", "exclude_pattern", "ignore_globs"];
const EDIT: Tool = Tool::WRITE.ignoring(&["search", "replace", "old", "new", "lines"]);
const PATCH: Tool = Tool::WRITE.deferring_to(Role::Patch).keys(&[
    ("input", Role::Patch),
    ("patch", Role::Patch),
    ("patchText", Role::Patch),
    ("patch_text", Role::Patch),
]);

/// Claude Code's tools whose names, in snake case, mean something else elsewhere.
pub(super) fn by_exact_name(name: &str) -> Entry {
    Some(match name {
        "WebFetch" => Tool::WEB,
        "PowerShell" => Tool { powershell: true, ..SHELL },
        "Monitor" | "Workflow" | "REPL" => Tool::EXECUTE,
        "EnterWorktree" | "ExitWorktree" => Tool::WRITE,
        _ => return None,
    })
}

pub(super) fn tool(name: &str, shape: Shape<'_>) -> Entry {
    Some(match name {
        "bash" if shape.has("restart") && shape.only(&["restart"]) => Tool::NOTHING,
        // The text goes to a program that is already running.
        "execute_bash" | "terminal" if shape.value("is_input").is_some_and(|it| it.raw().contains("true")) => {
            Tool::EXECUTE
        }
        "bash"
        | "shell"
        | "sh"
        | "zsh"
        | "local_shell"
        | "container_exec"
        | "exec_command"
        | "shell_command"
        | "unified_exec"
        | "run_shell_command"
        | "execute_bash"
        | "terminal"
        | "execute_command"
        | "run_command"
        | "run_terminal_cmd"
        | "run_terminal_command"
        | "run_in_terminal"
        | "bash_command"
        | "run_bash"
        | "run_shell"
        | "execute_shell"
        | "execute_shell_command"
        | "bash_code_execution"
        | "bash_tool"
        | "shell_exec" => SHELL,
        "powershell" | "pwsh" | "execute_pwsh" | "execute_powershell" | "run_powershell" => {
            Tool { powershell: true, ..SHELL }
        }
        // With nothing to type it only polls.
        "write_stdin" if shape.only(&["session_id", "chars", "yield_time_ms", "max_output_tokens"]) => {
            Tool::NOTHING.keys(&[("chars", Role::Command)])
        }
        "write_stdin" => Tool::EXECUTE.keys(&[("chars", Role::Command), ("input", Role::Command)]),
        "execute_ipython_cell" | "js_repl" => Tool::EXECUTE.input(Role::Content),

        "read"
        | "read_file"
        | "view_file"
        | "open_file"
        | "view_image"
        | "notebook_read"
        | "read_lints"
        | "get_diagnostics"
        | "lsp"
        | "lsp_diagnostics"
        | "lsp_hover"
        | "list_code_definition_names"
        | "filemap" => Tool::READ.input(Role::Path(Side::Own)),
        "open" if shape.has("path") && shape.only(&["path", "line_number"]) => Tool::READ,
        "goto" | "scroll_up" | "scroll_down" if shape.only(&["line_number"]) => Tool::READ,
        "read_many_files" => SEARCH,
        "grep"
        | "grep_files"
        | "grep_search"
        | "search_file_content"
        | "search_dir"
        | "search_file"
        | "ripgrep"
        | "codebase_search" => SEARCH,
        "search_files" if shape.has("regex") => SEARCH,
        "ls" | "glob" | "list_dir" | "list_directory" | "list_files" | "find_file" | "glob_file_search" => LIST,
        "list" | "find" if shape.only(&["path", "pattern", "ignore", "limit"]) && !shape.only(&["limit"]) => LIST,

        "write" | "write_file" | "write_to_file" | "edit" | "multi_edit" | "multiedit" | "edit_file" | "replace"
        | "replace_in_file" | "search_replace" | "str_replace" | "apply_diff" | "insert_content" | "reapply"
        | "edit_notebook" => EDIT,
        "notebook_edit" => Tool::WRITE,
        "apply_patch" if shape.selects("type", &["delete_file"]) => Tool { classes: Tool::DELETE.classes, ..PATCH },
        "apply_patch" => PATCH,
        "patch" if shape.has("patchText") => PATCH,

        // Gemini CLI takes its URLs from the prompt.
        "web_fetch" => Tool::WEB.keys(&[("prompt", Role::Links)]),
        "web_search" | "websearch" | "google_web_search" | "codesearch" => {
            Tool::WEB.input(Role::Content).keys(&[("allowed_domains", Role::Host)]).ignoring(&["blocked_domains"])
        }
        "browser_action" if shape.selects("action", &["launch"]) => Tool::WEB,
        "browser_action" if shape.selects("action", &["scroll_up", "scroll_down", "close"]) => Tool::READ,
        "browser_action" => Tool::SEND,
        // OpenHands drives its browser with code.
        "browser" if shape.has("code") => Tool::EXECUTE.keys(&[("code", Role::Links)]),

        "read_mcp_resource" | "read_mcp_resource_tool" | "access_mcp_resource" | "fetch_mcp_resource" => {
            super::servers::RESOURCE
        }
        _ => return None,
    })
}
