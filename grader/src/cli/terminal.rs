//! Writes to standard output and error, with colour and progress only on a terminal.

use std::env;
use std::io::{self, ErrorKind, IsTerminal, Write};
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::model::error::{Blame, Result};
use crate::render::Colour;

fn obeys_escapes(stream: &impl IsTerminal) -> bool {
    #[cfg(windows)]
    if anstyle_query::windows::enable_ansi_colors() != Some(true) {
        return false;
    }
    stream.is_terminal() && env::var_os("TERM").is_none_or(|term| term != "dumb")
}

pub fn colour_for(stream: &impl IsTerminal) -> Colour {
    if obeys_escapes(stream) && env::var_os("NO_COLOR").is_none_or(|value| value.is_empty()) {
        Colour::On
    } else {
        Colour::Off
    }
}

pub fn print(text: &str) -> Result<()> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        // The reader, such as `head`, has all that it wants.
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => written.or_machine("can't write the report"),
    }
}

/// Writes to standard error. A failure is ignored, because there is nowhere left to report it.
pub fn eprint(text: &str) {
    let _ = io::stderr().write_all(text.as_bytes());
}

pub fn clear() {
    if obeys_escapes(&io::stdout()) {
        let _ = print("\x1b[2J\x1b[H");
    }
}

/// A progress bar on standard error that is erased on drop. It uses no escape codes.
pub struct ProgressLine {
    is_shown: bool,
    /// The width of the text that is on the screen.
    width: AtomicUsize,
}

impl ProgressLine {
    const MAX_WIDTH: usize = 72;
    const BAR_WIDTH: usize = 24;

    pub fn new(first: &str) -> Self {
        let line = Self { is_shown: obeys_escapes(&io::stderr()), width: AtomicUsize::new(0) };
        line.draw(first);
        line
    }

    pub fn show(&self, activity: &str, done: usize, total: usize, suffix: &str) {
        let bar = "=".repeat(Self::BAR_WIDTH * done / total.max(1));
        self.draw(&format!("{activity} [{bar:<0$}] {done}/{total}{suffix}", Self::BAR_WIDTH));
    }

    pub fn is_shown(&self) -> bool {
        self.is_shown
    }

    /// A line that wraps can't be drawn over, so it is padded only as far as the last one reached.
    pub fn draw(&self, text: &str) {
        if self.is_shown {
            let own = text.chars().count().min(Self::MAX_WIDTH);
            let padded = own.max(self.width.swap(own, Ordering::Relaxed));
            eprint(&format!("\r{text:<padded$.own$}\r"));
        }
    }
}

impl Drop for ProgressLine {
    fn drop(&mut self) {
        self.draw("");
    }
}
