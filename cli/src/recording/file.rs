//! Opens the files of JSON lines that a user names.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

const STANDARD_INPUT: &str = "-";

/// The files, or standard input if there is none.
pub fn or_input(files: &[PathBuf]) -> Vec<PathBuf> {
    if files.is_empty() { vec![STANDARD_INPUT.into()] } else { files.to_vec() }
}

pub fn is_input(path: &Path) -> bool {
    path == Path::new(STANDARD_INPUT)
}

pub fn name(path: &Path) -> Cow<'_, str> {
    if is_input(path) { "standard input".into() } else { path.to_string_lossy() }
}

/// The bar shows only where standard error is a terminal.
pub fn open(path: &Path) -> Result<BufReader<impl Read + use<>>> {
    let (source, size): (Box<dyn Read>, _) = if is_input(path) {
        (Box::new(io::stdin()), 0)
    } else {
        let file = File::open(path)?;
        let size = file.metadata()?.len();
        (Box::new(file), size)
    };
    let template = if size == 0 { "{bytes} read" } else { "{wide_bar} {bytes} of {total_bytes}" };
    let bar = ProgressBar::new(size).with_style(ProgressStyle::with_template(template)?);
    Ok(BufReader::with_capacity(1 << 20, bar.with_finish(ProgressFinish::AndClear).wrap_read(source)))
}

/// A line without the spaces around it. Joined files each bring their own byte order mark.
pub fn trim(line: &[u8]) -> &[u8] {
    let line = line.trim_ascii();
    line.strip_prefix(b"\xef\xbb\xbf").unwrap_or(line).trim_ascii()
}

/// Refuses a file whose first line shows that it is in another form.
pub fn check_first(line: &[u8]) -> Result<()> {
    match line {
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => bail!("it is UTF-16; save it as UTF-8"),
        [0x1f, 0x8b, ..] => bail!("it is compressed; pipe it through gunzip"),
        b"{" | b"[" => bail!("it is indented JSON; put each value on one line, as `jq -c .` does"),
        _ if line.windows(3).any(|bytes| bytes == b"}\r{") => {
            bail!("its lines end in a carriage return alone; save it with line feeds")
        }
        _ => Ok(()),
    }
}
