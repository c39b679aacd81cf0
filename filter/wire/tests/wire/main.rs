//! The crate through its public API: bytes go into an `Exchange`, and models of clients read what comes out.
#![cfg(test)]

mod clients;
mod damage;
mod framing;
mod keys;
mod known_faults;
mod late;
mod limits;
mod odd_streams;
mod properties;
mod rig;
mod routes;
mod slow_judge;
mod streams;
mod turns;
