//! Database clients, which take statements as words or as input.

use crate::action::Class;
use crate::action::shell::arguments::Arguments;
use crate::action::shell::invocation::Invocation;
use crate::action::shell::program::{Role, listed};

const REDIS_READS: &str = "get mget keys scan exists type ttl pttl strlen hget hmget hgetall hkeys hlen lrange llen \
    lindex smembers scard sismember zrange zcard zscore xrange xlen info ping dbsize";
const REDIS_DELETES: &str = "del unlink flushall flushdb";

pub fn server(run: &mut Invocation<'_>, arguments: &Arguments<'_>) {
    if !arguments.has("-c --command -f --file --execute") && arguments.value("-e").is_none() {
        statements_from_input(run);
    }
}

pub fn file(run: &mut Invocation<'_>, arguments: &Arguments<'_>) {
    arguments.operands.iter().skip(1).for_each(|it| run.apply(Role::Sql, it));
    if arguments.operands.len() < 2 && !arguments.has("-c") {
        statements_from_input(run);
    }
    let changes = [Class::Write, Class::Delete, Class::Execute].into_iter().any(|it| run.effects.has(it));
    if let Some(database) = arguments.operands.first().filter(|it| it.text != ":memory:") {
        run.apply(if changes { Role::Edit } else { Role::Read }, database);
    }
}

fn statements_from_input(run: &mut Invocation<'_>) {
    match run.input {
        input if input.text.is_empty() || !run.shell.spend(input.text.len()) => run.note(Class::Execute),
        input => run.apply(Role::Sql, input),
    }
}

pub fn redis(run: &mut Invocation<'_>, arguments: &Arguments<'_>) {
    let verb = arguments.operands.first().map(|it| it.text.to_ascii_lowercase()).unwrap_or_default();
    run.note(match &*verb {
        verb if listed(REDIS_READS, verb) || verb.is_empty() && arguments.has("--scan") => Class::Read,
        verb if listed(REDIS_DELETES, verb) => Class::Delete,
        _ => Class::Execute,
    });
}
