//! Which agent a command line starts.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use remit_config::Config;
use remit_engine::Identity;

use crate::input::folder_of;
use crate::report::Usage;
use crate::{config, time};

/// Programs whose first operand is the agent: a script, a package or another command.
#[rustfmt::skip]
const LAUNCHERS: &[&str] = &[
    "python", "pypy", "node", "nodejs", "bun", "deno", "tsx", "ts-node", "ruby", "perl", "php", "java", "dotnet",
    "sh", "bash", "dash", "zsh", "uv", "uvx", "poetry", "pipenv", "pipx", "npm", "npx", "pnpm", "yarn", "bunx",
];
/// Programs that run the command after their own options, numbers and assignments.
const WRAPPERS: &[&str] = &["env", "timeout", "nice", "nohup", "time", "stdbuf", "caffeinate"];
const SUBCOMMANDS: &[&str] = &["run", "exec", "x", "dlx", "tool"];
const INLINE: &[&str] = &["-", "-c", "-e", "--eval", "-lc", "-ec", "-ic"];
#[rustfmt::skip]
const TAKE_VALUES: &[&str] = &[
    "-W", "-X", "-r", "-p", "-o", "-cp", "--require", "--import", "--loader", "--env-file", "--with", "--python",
    "--project", "--directory", "--package", "--from", "--extra", "--group",
];
/// One file that stands for many programs, told apart by the name of the link.
const SHIMS: &[&str] = &["mise", "volta-shim", "snap", "rustup", "busybox", "proto-shim", "coreutils"];

/// The identity of the agent that `command` starts. Its type is the one that the config already has for that subject.
pub fn identify(command: &[OsString], config: Option<&Config>) -> Result<Identity> {
    let (name, subject) = resolve(command)?;
    let mut signed = config.into_iter().flat_map(|config| config::standings(config, time::now())).rev();
    let known = signed.find_map(|standing| standing.identity.filter(|it| it.subject() == subject));
    Ok(known.unwrap_or_else(|| Identity::new(if name == "claude" { "claude-code" } else { &name }, subject)))
}

/// A path as a subject: canonical if it exists, and with `*` for each version that an update would change.
pub fn subject(path: &Path) -> Result<String> {
    let real = path.canonicalize().ok().map(|real| match real.file_name().and_then(OsStr::to_str) {
        Some(name) if SHIMS.contains(&name) => unfollowed(path),
        _ => real,
    });
    let path = real.unwrap_or_else(|| path.components().collect());
    Ok(versionless(path.to_str().with_context(|| format!("{} is not UTF-8", path.display()))?))
}

/// A short name, and the subject.
fn resolve(command: &[OsString]) -> Result<(String, String)> {
    let (typed, operands) = command.split_first().ok_or(Usage("name the agent's command after --".into()))?;
    let program = which::which(typed).ok();
    let program = program.with_context(|| format!("cannot run {}: it is no program here", typed.display()))?;
    let name = stem(&program);
    let family = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    if WRAPPERS.contains(&family) {
        let is_own = |word: &OsString| which::which(word).is_err();
        if let Some(inner) = operands.iter().position(|word| !is_own(word)).and_then(|at| operands.get(at..)) {
            return resolve(inner);
        }
    }
    let mut words = operands.iter();
    while let Some(word) = words.next().filter(|_| LAUNCHERS.contains(&family)) {
        let text = word.to_string_lossy();
        let named =
            |what: &str| Ok::<_, anyhow::Error>(versionless(&format!("{} {what}", unfollowed(&program).display())));
        if text == "-m" {
            let module = words.next().map(|module| module.to_string_lossy()).unwrap_or_default();
            return Ok((module.to_string(), named(&format!("-m {module}"))?));
        } else if INLINE.contains(&&*text) && !(text == "-e" && family.ends_with("sh")) {
            bail!(Usage(format!(
                "`{name} {text}` runs code that has no path; put it in a script, or name the agent with \
                 --for-agent and --for-exe"
            )));
        } else if TAKE_VALUES.contains(&&*text) {
            words.next();
        } else if Path::new(word).is_file() && !LAUNCHERS.contains(&stem(Path::new(word)).as_str()) {
            return Ok((stem(Path::new(word)), subject(Path::new(word))?));
        } else if !text.starts_with('-') && !SUBCOMMANDS.contains(&&*text) {
            if LAUNCHERS.iter().any(|launcher| stem(Path::new(word)).trim_end_matches('3') == *launcher) {
                return resolve(&Vec::from_iter([word].into_iter().chain(words).cloned()));
            }
            let package = text.rsplit_once('@').map(|(name, _)| name).filter(|name| !name.is_empty()).unwrap_or(&text);
            return Ok((stem(Path::new(package)), named(package)?));
        }
    }
    Ok((name, subject(&program)?))
}

fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

/// The link itself, in its canonical folder. For an interpreter, that tells virtual environments apart.
fn unfollowed(path: &Path) -> PathBuf {
    let folder = folder_of(path).canonicalize();
    folder.map_or(path.into(), |folder| folder.join(path.file_name().unwrap_or_default()))
}

/// A file keeps its name unless that is only a version: `agent-1.0.py` and `agent-2.0.py` are two agents.
fn versionless(path: &str) -> String {
    let (folders, file) = path.rsplit_once('/').unwrap_or(("", path));
    let folders = folders.split('/').map(|name| {
        let marks = name.match_indices(['-', '@', '_']).map(|(at, _)| at + 1);
        let mut splits = [0].into_iter().chain(marks).filter_map(|at| name.split_at_checked(at));
        splits.find(|(_, rest)| is_version(rest)).map_or(name.into(), |(kept, _)| format!("{kept}*"))
    });
    let is_script =
        Path::new(file).extension().is_some_and(|it| it.as_encoded_bytes().iter().all(u8::is_ascii_alphabetic));
    let file = if is_version(file) && !is_script { "*" } else { file };
    let folders = Vec::from_iter(folders).join("/");
    if path.contains('/') { format!("{folders}/{file}") } else { file.into() }
}

/// Whether it starts as `1.2` or `v1.2` do.
fn is_version(text: &str) -> bool {
    let parts = text.strip_prefix('v').unwrap_or(text).split_once('.');
    parts.is_some_and(|(major, rest)| major.parse::<u32>().is_ok() && rest.starts_with(|c: char| c.is_ascii_digit()))
}

#[cfg(test)]
mod tests {
    use super::versionless;

    #[test]
    fn stars_the_versions_that_installers_put_in_paths() {
        for (path, subject) in [
            ("/h/.local/share/claude/versions/2.1.30", "/h/.local/share/claude/versions/*"),
            ("/opt/homebrew/Cellar/goose/1.9.3_1/bin/goose", "/opt/homebrew/Cellar/goose/*/bin/goose"),
            ("/h/.nvm/versions/node/v22.1.0/lib/cli.js", "/h/.nvm/versions/node/*/lib/cli.js"),
            ("/h/.pnpm/@openai+codex@0.46.0/bin/codex.js", "/h/.pnpm/@openai+codex@*/bin/codex.js"),
            ("/h/cursor/versions/2026.09.18-7ae6800/agent", "/h/cursor/versions/*/agent"),
            ("/opt/bot-1.4.0-beta.2/bot", "/opt/bot-*/bot"),
        ] {
            assert_eq!(versionless(path), subject);
            assert_eq!(versionless(subject), subject);
        }
    }

    #[test]
    fn keeps_other_numbers() {
        for path in
            ["/srv/agent-1.0.py", "/srv/1.0.py", "/srv/team-2/bot", "/srv/v2/bot", "/usr/bin/python3.11", "/bot"]
        {
            assert_eq!(versionless(path), path);
        }
    }
}
