//! A small and cautious reading of SQL, meant to hold in every common dialect.

use super::Class;

const READS: &[&str] = &["select", "show", "explain", "describe", "desc", "with"];
#[rustfmt::skip]
const WRITES: &[&str] = &[
    "insert", "update", "create", "alter", "merge", "upsert", "grant", "revoke", "rename", "into",
];
const DELETES: &[&str] = &["delete", "drop", "truncate"];
/// T-SQL needs no `;` between statements, so these count wherever they stand.
#[rustfmt::skip]
const RUNS: &[&str] = &[
    "exec", "execute", "call", "do", "copy", "load", "attach", "pragma", "shutdown", "kill", "backup", "restore",
    "dbcc", "reconfigure", "waitfor", "declare", "deny", "disable", "enable", "lock", "nextval", "procedure",
    "writetext", "updatetext", "use", "set",
];
/// What may stand before `(` in a read: keywords, types, and functions that have no effect.
#[rustfmt::skip]
const PURE: &[&str] = &[
    "select", "from", "where", "and", "or", "not", "in", "on", "as", "by", "join", "exists", "any", "all", "some",
    "over", "filter", "using", "union", "except", "intersect", "having", "when", "then", "else", "case", "between",
    "like", "values", "distinct", "explain", "lateral", "group", "top", "limit", "varchar", "char", "decimal",
    "numeric", "count", "sum", "avg", "min", "max", "abs", "round", "floor", "ceil", "ceiling", "mod", "power", "sqrt",
    "stddev", "variance", "coalesce", "nullif", "ifnull", "isnull", "nvl", "if", "iif", "greatest", "least", "cast",
    "convert", "lower", "upper", "length", "len", "trim", "ltrim", "rtrim", "substr", "substring", "replace", "concat",
    "concat_ws", "left", "right", "position", "instr", "split_part", "now", "date", "time", "datetime", "year",
    "month", "day", "extract", "date_trunc", "date_part", "date_format", "date_add", "date_sub", "dateadd", "datediff",
    "getdate", "curdate", "strftime", "julianday", "to_char", "to_date", "row_number", "rank", "dense_rank", "ntile",
    "lag", "lead", "first_value", "last_value", "percentile_cont", "array_agg", "string_agg", "group_concat",
    "json_agg", "json_extract", "unnest", "generate_series", "version", "database", "current_database",
];
/// Second words that tell a statement from a search phrase such as `update notes`.
#[rustfmt::skip]
const OBJECTS: &[&str] = &[
    "into", "from", "table", "tables", "database", "schema", "index", "view", "user", "role", "function", "trigger",
    "or", "all",
];

/// Only a lone, plain `SELECT`, `SHOW` or `EXPLAIN` is a read. What is not understood is execute.
pub fn class(statement: &str) -> Class {
    let statement = statement.trim_end_matches(|c: char| c == ';' || c.is_whitespace()).to_ascii_lowercase();
    let Some(tokens) = tokens(&statement) else { return Class::Execute };
    let tokens = tokens.strip_prefix(&["show", "create"]).map_or(tokens.clone(), |rest| [&["show"], rest].concat());
    let any = |table: &[&str]| tokens.iter().any(|it| table.contains(it));
    let first = tokens.iter().find(|it| **it != "(").copied().unwrap_or_default();
    let calls_unknown = tokens.iter().zip(tokens.iter().skip(1)).any(|(name, next)| {
        *next == "(" && name.starts_with(|c: char| is_word(c) || c == '"' || c == ']') && !PURE.contains(name)
    });
    if DELETES.contains(&first) || first == "alter" && any(DELETES) {
        Class::Delete
    } else if WRITES.contains(&first) {
        Class::Write
    } else if !READS.contains(&first) {
        Class::Execute
    } else if any(DELETES) {
        Class::Delete
    } else if any(WRITES) {
        Class::Write
    } else if any(RUNS) || calls_unknown {
        Class::Execute
    } else {
        Class::Read
    }
}

/// Whether a query that might be a search phrase is a statement.
pub(super) fn is_statement(query: &str) -> bool {
    let query = query.to_ascii_lowercase();
    let mut words = query.split(|c| !is_word(c)).filter(|it| !it.is_empty());
    let (first, second) = (words.next().unwrap_or_default(), words.next().unwrap_or_default());
    query.trim_start().starts_with(['-', '/'])
        || matches!(first, "select" | "truncate" | "exec" | "call" | "pragma" | "begin" | "copy" | "mutation")
        || matches!(first, "update" | "with") && words.take(4).any(|it| it == "set" || it == "as")
        || [READS, WRITES, DELETES].iter().any(|it| it.contains(&first))
            && (OBJECTS.contains(&second) || query.contains(';'))
}

/// Words and signs, with each string or quoted name as its opening quote. `None` for several
/// statements, and wherever dialects disagree on where a string or a comment ends.
fn tokens(statement: &str) -> Option<Vec<&str>> {
    let mut tokens = Vec::new();
    let mut rest = statement.trim_start();
    let mut in_brackets = false;
    while let Some(first) = rest.chars().next() {
        let end = if is_word(first) { rest.find(|c| !is_word(c)).unwrap_or(rest.len()) } else { first.len_utf8() };
        let (token, after) = rest.split_at_checked(end)?;
        let is_comment = rest.starts_with("--") || rest.starts_with("/*");
        rest = match first {
            ';' | '#' | '\\' | '{' => return None,
            '$' if !after.starts_with(|c: char| c.is_ascii_digit()) => return None,
            '/' if after.starts_with('/') => return None,
            _ if matches!(token, "q" | "nq") && after.starts_with('\'') => return None,
            _ if in_brackets && (is_comment || "'\"`".contains(first)) => return None,
            _ if is_comment => skip_comment(rest)?,
            '\'' | '"' | '`' => {
                let (inside, after) = after.split_once(first)?;
                let triple = inside.is_empty() && after.starts_with(first);
                if triple || inside.contains('\\') || first == '`' && !inside.chars().all(is_name) {
                    return None;
                }
                tokens.push(if first == '\'' { "'" } else { "\"" });
                after
            }
            _ => {
                in_brackets = first == '[' || in_brackets && first != ']';
                // T-SQL reads `1delete` as two words.
                let word = token.trim_start_matches(|c: char| c.is_ascii_digit());
                tokens.push(if word.is_empty() { "," } else { word });
                after
            }
        }
        .trim_start();
    }
    Some(tokens)
}

fn skip_comment(text: &str) -> Option<&str> {
    if let Some(line) = text.strip_prefix("--") {
        let (comment, after) = line.split_once('\n').unwrap_or((line, ""));
        // MySQL needs the space, and only some dialects end the line at a lone CR.
        return (line.starts_with(char::is_whitespace) && !comment.trim_end().contains('\r')).then_some(after);
    }
    let (comment, after) = text.strip_prefix("/*")?.split_once("*/")?;
    // MySQL runs `/*! */`, and some dialects nest comments.
    (!comment.contains(['!', '/'])).then_some(after)
}

fn is_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

fn is_name(character: char) -> bool {
    is_word(character) || " .-".contains(character)
}
