//! Tells the user things while an agent may own the terminal.

use std::fs::File;
use std::io::{self, IsTerminal, Write};

use nix::sys::termios::{LocalFlags, tcgetattr};

use crate::report::inert;

/// Lines go to standard error. While the agent draws its own screen there, they wait for the summary.
#[derive(Default)]
pub struct Screen {
    pub deferred: Vec<String>,
}

impl Screen {
    pub fn say(&mut self, text: String) {
        let line = format!("remit: {text}");
        if io::stderr().is_terminal() && is_raw(&io::stderr()) {
            self.deferred.push(line);
        } else {
            // In one write, so that it does not mix with the agent's.
            drop(io::stderr().write_all(format!("{}\n", inert(&line)).as_bytes()));
        }
    }

    /// Says something that cannot wait. Over an agent's screen it rings the bell and raises a desktop notification,
    /// neither of which moves the cursor.
    pub fn alert(&mut self, text: String) {
        if let Ok(mut terminal) = File::options().write(true).open("/dev/tty")
            && is_raw(&terminal)
        {
            // Terminals know one of these two sequences or neither, and skip what they do not know.
            let body = inert(&text).replace(';', ",");
            drop(
                terminal.write_all(format!("\x1b]9;Remit: {body}\x07\x1b]777;notify;Remit;{body}\x07\x07").as_bytes()),
            );
        }
        self.say(text);
    }
}

/// A program that draws its own screen turns line editing off.
fn is_raw(terminal: &impl std::os::fd::AsFd) -> bool {
    tcgetattr(terminal).is_ok_and(|modes| !modes.local_flags.contains(LocalFlags::ICANON))
}
