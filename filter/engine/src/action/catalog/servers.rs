//! The tools of common MCP servers.

use super::coding::LIST;
use super::{Entry, Shape};
use crate::action::role::{Role, Side};
use crate::action::tool::Tool;

pub(super) const RESOURCE: Tool = Tool::READ.keys(&[("uri", Role::Uri)]);
const SQL: Tool = Tool::EXECUTE.deferring_to(Role::Sql).keys(&[("query", Role::Sql), ("statement", Role::Sql)]);
/// A remote's name does not say where it leads.
const GIT_REMOTE: Tool = Tool::SEND.remote().keys(&[
    ("repo_path", Role::Path(Side::Target)),
    ("path", Role::Path(Side::Target)),
    ("remote", Role::Url),
]);
/// What a page is sent goes to the site that is already open.
const PAGE_INPUT: Tool =
    Tool::SEND.ignoring(&["element", "ref", "target", "selector", "fields", "value", "values", "key"]);

pub(super) fn tool(name: &str, shape: Shape<'_>) -> Entry {
    filesystem(name, shape)
        .or_else(|| git(name, shape))
        .or_else(|| github(name, shape))
        .or_else(|| kubernetes(name, shape))
        .or_else(|| playwright(name, shape))
        .or_else(|| others(name))
}

fn filesystem(name: &str, shape: Shape<'_>) -> Entry {
    Some(match name {
        "list_directory_with_sizes" | "directory_tree" | "get_file_info" | "list_allowed_directories" => LIST,
        "search_files" if shape.only(&["path", "pattern", "excludePatterns"]) => LIST,
        _ => return None,
    })
}

fn git(name: &str, shape: Shape<'_>) -> Entry {
    Some(match name {
        "git_status" | "git_log" | "git_blame" | "git_reflog" => Tool::READ,
        "git_branch" if shape.only(&["repo_path", "branch_type", "contains", "not_contains"]) => Tool::READ,
        "git_branch" | "git_stash" | "git_tag" | "git_remote" | "git_cherry_pick" | "git_worktree" => Tool::WRITE,
        "git_push" | "git_pull" | "git_fetch" | "git_clone" => GIT_REMOTE,
        _ => return None,
    })
}

fn github(name: &str, shape: Shape<'_>) -> Entry {
    Some(match name {
        "push_files" => Tool::SEND.keys(&[("path", Role::Path(Side::Target))]),
        "label_write" | "pull_request_review_write" if shape.selects("method", &["delete", "delete_pending"]) => {
            Tool::DELETE
        }
        "actions_run_trigger" => Tool::EXECUTE,
        "download_workflow_run_artifact" => Tool::READ,
        _ => return None,
    })
}

fn kubernetes(name: &str, shape: Shape<'_>) -> Entry {
    Some(match name {
        "kubectl_logs" | "pods_log" | "pods_top" | "nodes_log" | "nodes_top" | "nodes_stats_summary" => Tool::READ,
        "kubectl_context" if shape.selects("operation", &["list", "get"]) => Tool::READ,
        "kubectl_rollout" if shape.selects("subCommand", &["status", "history"]) => {
            Tool::READ.ignoring(&["subCommand"])
        }
        "kubectl_rollout" if shape.selects("subCommand", &["undo", "restart", "pause", "resume"]) => {
            Tool::WRITE.ignoring(&["subCommand"])
        }
        "kubectl_context" | "node_management" => Tool::WRITE,
        "kubectl_apply" | "kubectl_create" => Tool::WRITE.keys(&[("filename", Role::Path(Side::Source))]),
        "kubectl_generic" | "port_forward" => Tool::EXECUTE,
        _ => return None,
    })
}

fn playwright(name: &str, shape: Shape<'_>) -> Entry {
    const SAVED: &[(&str, Role)] = &[("filename", Role::Path(Side::Output))];
    Some(match name.strip_prefix("browser_")? {
        "navigate" => Tool::WEB,
        "snapshot" | "take_screenshot" | "console_messages" | "network_requests" => Tool::READ.keys(SAVED),
        "tabs" if shape.has("url") => Tool::WEB,
        "navigate_back" | "navigate_forward" | "hover" | "wait_for" | "resize" | "close" | "tabs" | "scroll" => {
            Tool::READ.ignoring(PAGE_INPUT.ignored)
        }
        "click" | "type" | "fill_form" | "select_option" | "press_key" | "drag" | "handle_dialog" | "file_upload"
        | "mouse_click_xy" | "mouse_drag_xy" => PAGE_INPUT,
        "evaluate" | "run_code" => Tool::EXECUTE.ignoring(&["function"]),
        "pdf_save" => Tool::WRITE,
        _ => return None,
    })
}

fn others(name: &str) -> Entry {
    Some(match name {
        "resources_read" => RESOURCE,

        "fetch_html" | "fetch_markdown" | "fetch_txt" | "fetch_json" => Tool::WEB,

        "conversations_history" | "conversations_replies" | "users_info" | "conversations_info" => Tool::READ,
        "conversations_add_message" | "slack_add_reaction" | "reactions_add" => Tool::SEND,

        "read_query" | "execute_sql" | "run_sql" => SQL,
        "write_query" => Tool::WRITE.keys(SQL.keys),

        "think" | "sequentialthinking" | "sequential_thinking" => Tool::NOTHING.input(Role::Content),
        "resolve_library_id" | "open_nodes" | "convert_time" => Tool::READ,
        _ => return None,
    })
}
