//! Prints what the shipped head is fitted to, for `remit train --from`.

use std::io::{self, BufWriter, Write};

use anyhow::Result;
use remit_tests::licensing::Corpus;

fn main() -> Result<()> {
    let mut out = BufWriter::new(io::stdout());
    for example in Corpus::load()?.examples() {
        writeln!(out, "{}", serde_json::to_string(&example)?)?;
    }
    Ok(out.flush()?)
}
