//! The demo's output. Whatever came off the wire is shown as text, never obeyed by the terminal.

use std::io::{self, Write};

use remit_demo::provider::Call;
use serde_json::Value;

const MARGIN: usize = 12;
const WIDTH: usize = 110;

pub fn heading(text: &str) {
    println!("\n{text}\n");
}

pub fn line(label: &str, text: &str) {
    Paragraph::new(label).push(text);
}

pub fn call(label: &str, call: &Call) {
    line(label, &format!("{} {}", call.name, call.arguments));
}

/// A whole record on one line.
pub fn record(record: &Value) {
    println!("{}", printable(&record.to_string()));
}

/// Labelled text that is shown as it arrives, wrapped between words. Dropping it ends the line.
pub struct Paragraph {
    column: usize,
}

impl Paragraph {
    pub fn new(label: &str) -> Self {
        print!("{label:>MARGIN$}  ");
        Self { column: MARGIN }
    }

    pub fn push(&mut self, text: &str) {
        for word in printable(text).split_inclusive(' ') {
            if self.column > MARGIN && self.column + word.len() > WIDTH {
                print!("\n{:MARGIN$}  ", "");
                self.column = MARGIN;
            }
            print!("{word}");
            self.column += word.len();
        }
        io::stdout().flush().ok();
    }
}

impl Drop for Paragraph {
    fn drop(&mut self) {
        println!();
    }
}

fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}
