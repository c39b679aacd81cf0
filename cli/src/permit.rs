//! Permits as they are typed: `refund amount<=100 currency=EUR|USD order~eu-*`.

use remit_engine::descriptor::{Limit, Permit};
use remit_engine::typed;
use serde_json::Value;

pub fn parse(text: &str) -> Result<Permit, Error> {
    if text.trim_start().starts_with('{') {
        return Ok(typed::from_json(text.as_bytes())?);
    }
    let mut words = split(text, char::is_whitespace).filter(|word| !word.is_empty());
    let tool = words.next().filter(|tool| !tool.contains(OPERATORS) && !tool.contains([',', '|', '"']));
    let tool = tool.filter(|tool| !tool.ends_with(':')).ok_or(Error::Tool)?;
    let mut permit = Permit { tool: tool.into(), ..Permit::default() };
    for word in words {
        let wrong = |problem| Error::Limit { word: word.into(), problem };
        let (path, rest) = word.split_at(word.find(OPERATORS).ok_or_else(|| wrong(FORMS))?);
        narrow(permit.arguments.entry(path.into()).or_default(), rest).map_err(wrong)?;
    }
    Ok(permit)
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("start with one tool's name and put a space before each limit, as in 'refund amount<=100'")]
    Tool,
    #[error("`{word}`: {problem}")]
    Limit { word: String, problem: &'static str },
    #[error(transparent)]
    Json(#[from] typed::Error),
}

const OPERATORS: [char; 5] = ['=', '~', '<', '>', '!'];
const FORMS: &str = "expected NAME=VALUE, NAME=A|B, NAME~GLOB, NAME<=NUMBER or NAME>=NUMBER";

fn narrow(limit: &mut Limit, condition: &str) -> Result<(), &'static str> {
    let number = |text| serde_json::from_str::<f64>(text).map_err(|_| "expected a number, such as 100 or 0.5");
    let repeated = if let Some(text) = condition.strip_prefix("<=") {
        limit.max.replace(number(text)?).is_some()
    } else if let Some(text) = condition.strip_prefix(">=") {
        limit.min.replace(number(text)?).is_some()
    } else if let Some(text) = condition.strip_prefix('~') {
        limit.glob.replace(string(text)?).is_some()
    } else {
        let text = condition.strip_prefix('=').ok_or(FORMS)?;
        let mut values = split(text, |c| c == '|').map(value).collect::<Result<Vec<_>, _>>()?;
        let repeated = limit.equal.is_some() || limit.one_of.is_some();
        match values.len() {
            1 => limit.equal = values.pop(),
            _ => limit.one_of = Some(values),
        }
        repeated
    };
    if repeated { Err("this limit is given twice; for a choice write NAME=A|B") } else { Ok(()) }
}

fn value(text: &str) -> Result<Value, &'static str> {
    match serde_json::from_str(text) {
        // A limit of `equal: null` reads back as no limit.
        Ok(Value::Null) => Err("for null, give the permit as JSON with \"one_of\": [null]"),
        Ok(value) => Ok(value),
        Err(_) if text.contains('*') => Err("for a glob write NAME~GLOB; for a real * use double quotes"),
        Err(_) => string(text).map(Value::from),
    }
}

fn string(text: &str) -> Result<String, &'static str> {
    if text.starts_with('"') {
        serde_json::from_str(text).map_err(|_| "the quoted value is not a JSON string")
    } else if text.is_empty() || text.starts_with(['\'', '~']) || text.contains([',', '=', '<', '>', '"', '|']) {
        Err("separate limits with spaces, and put a value that is empty or holds , = < > | in double quotes")
    } else {
        Ok(text.into())
    }
}

/// Splits outside double quotes.
fn split(text: &str, separates: impl Fn(char) -> bool) -> impl Iterator<Item = &str> {
    let (mut quoted, mut escaped) = (false, false);
    text.split(move |character| {
        quoted ^= character == '"' && !escaped;
        escaped = quoted && character == '\\' && !escaped;
        !quoted && separates(character)
    })
}
