//! The remit command.
