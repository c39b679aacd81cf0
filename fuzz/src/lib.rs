//! What the targets share: the crates' own test rigs, and the seed corpus.

#[path = "../../filter/wire/tests/wire/clients.rs"]
pub mod clients;
#[path = "../../filter/wire/tests/wire/damage.rs"]
pub mod damage;
#[path = "../../filter/wire/tests/wire/framing.rs"]
pub mod framing;
#[path = "../../filter/wire/tests/wire/late.rs"]
pub mod late;
#[path = "../../filter/wire/tests/wire/rig.rs"]
pub mod rig;
#[path = "../../filter/wire/tests/wire/slow_judge.rs"]
pub mod slow_judge;
#[path = "../../filter/wire/tests/wire/streams.rs"]
pub mod streams;

pub mod engine;

use std::{env, fs, path::Path};

/// Writes the seeds into `$REMIT_CORPUS`, if that is set.
pub fn sow(seeds: impl IntoIterator<Item = impl Into<Vec<u8>>>) {
    let Some(corpus) = env::var_os("REMIT_CORPUS") else { return };
    for (number, seed) in seeds.into_iter().enumerate() {
        fs::write(Path::new(&corpus).join(format!("seed-{number}")), seed.into()).unwrap();
    }
}

/// The lines of a file of seeds.
pub fn lines(text: &str) -> impl Iterator<Item = String> {
    text.lines().filter(|line| !line.is_empty() && !line.starts_with('#')).map(|line| line.replace('⏎', "\n"))
}
