//! The console over HTTP, on SQLite and on the PostgreSQL that `scripts/with-postgres` provides.
#![cfg(test)]

/// Makes two tests of each function, one for each database.
macro_rules! on_both_databases {
    ($($name:ident),* $(,)?) => {
        mod sqlite {
            $(#[test] fn $name() { super::$name(crate::rig::Rig::new(None)) })*
        }
        mod postgres {
            $(#[test] fn $name() {
                if let Some(database) = crate::database::Database::create() {
                    super::$name(crate::rig::Rig::new(Some(database)))
                }
            })*
        }
    };
}

mod access;
mod asking;
mod config;
mod crowds;
mod database;
mod envelopes;
mod ingesting;
mod loosening;
mod records;
mod reviewing;
mod rig;
mod sessions;
mod webhook;
