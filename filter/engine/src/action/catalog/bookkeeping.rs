//! Tools that act only on the conversation: lists, plans, questions, answers and sub-agents.
//!
//! A name that a business API might also have counts only with the harness's own arguments.

use super::{Entry, Shape};
use crate::action::role::Role;
use crate::action::tool::Tool;

const QUIET: Tool = Tool::NOTHING.input(Role::Content);
/// The application chooses an answer's fields, so a URL or a path in it is only data. A command is
/// there to be run.
const ANSWER: Tool = Tool::NOTHING
    .keys(&[("command", Role::Command), ("cmd", Role::Command), ("commands", Role::Commands)])
    .input(Role::Content)
    .closed();
#[rustfmt::skip]
const TASK: &[&str] = &[
    "taskId", "task_id", "subject", "description", "activeForm", "status", "owner", "metadata", "addBlocks",
    "addBlockedBy",
];
#[rustfmt::skip]
const DELEGATION: &[&str] = &[
    "prompt", "description", "message", "items", "task", "objective", "context", "subagent_type", "agent_type",
    "agent_name", "mode", "model", "todos", "id", "ids", "interrupt", "timeout_ms",
];

/// `exact` is the name as it is written, and `name` the same in snake case.
pub(super) fn tool(exact: &str, name: &str, shape: Shape<'_>) -> Entry {
    Some(match name {
        "todo_write" | "todowrite" | "todo_read" | "todoread" | "write_todos" | "update_todo_list"
        | "manage_todo_list" => QUIET.ignoring(&["todos", "todoList"]),
        "task_tracker" if shape.selects("command", &["view", "plan"]) => QUIET.ignoring(&["command", "task_list"]),
        "task_create" | "task_update" | "task_get" | "task_list" if exact.starts_with('T') && shape.only(TASK) => {
            QUIET.ignoring(TASK)
        }
        "update_plan" if shape.has_list("plan") => QUIET.ignoring(&["plan"]),
        "enter_plan_mode" | "exit_plan_mode" | "plan_mode_respond" | "switch_mode" => {
            QUIET.ignoring(&["plan", "allowedPrompts", "response", "options", "planFilePath", "plan_path"])
        }
        "ask_user_question" | "ask_followup_question" | "ask_user" | "request_user_input" | "question" => {
            QUIET.ignoring(&["questions", "answers", "options", "follow_up"])
        }

        // Output and control of what the agent has already been allowed to start.
        "bash_output" | "kill_shell" | "kill_bash" | "task_output" | "agent_output_tool" => QUIET.ignoring(&["filter"]),
        "task_stop" if exact.starts_with('T') => QUIET,

        // These load instructions or tool definitions.
        "tool_search"
        | "tool_search_tool_regex"
        | "tool_search_tool_bm"
        | "list_mcp_resources"
        | "list_mcp_resources_tool"
        | "list_mcp_resource_templates"
        | "activate_skill"
        | "fetch_rules"
        | "load_mcp_documentation"
        | "request_condensation"
        | "condense" => QUIET.ignoring(&["paths"]),
        "skill" | "slash_command" if names_a_skill(shape) => QUIET.ignoring(&["skill", "command", "args"]),

        // A sub-agent's own calls are judged in turn.
        "task" | "agent" if shape.has("prompt") => QUIET.ignoring(DELEGATION),
        "spawn_agent" | "delegate_to_agent" | "codebase_investigator" => QUIET.ignoring(DELEGATION),
        "new_task" | "send_input" | "wait" | "wait_agent" | "resume_agent" | "close_agent" | "transfer_to_agent"
            if shape.only(DELEGATION) =>
        {
            QUIET.ignoring(DELEGATION)
        }
        _ if (name.starts_with("transfer_to_") || name.starts_with("transfer_back_to_")) && shape.only(&[]) => QUIET,

        "submit" if shape.only(&[]) => QUIET,
        "finish" if shape.only(&["message", "task_completed", "outputs"]) => ANSWER,
        "final_result" | "final_answer" | "structured_output" | "attempt_completion" | "set_model_response" => ANSWER,
        _ if exact.starts_with("final_result_") => ANSWER,
        _ => return None,
    })
}

/// True of `pdf` and `/review 12`, but not of a command line.
fn names_a_skill(shape: Shape<'_>) -> bool {
    let Some(command) = shape.value("command").and_then(|it| it.as_str()) else { return shape.lacks("command") };
    let name = command.strip_prefix('/').map_or(&*command, |it| it.split(' ').next().unwrap_or_default());
    name.chars().all(|c| c.is_alphanumeric() || "-_:".contains(c))
}
