//! Judges a tool call against signed intent.
