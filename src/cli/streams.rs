//! Writing to standard output and standard error.

use std::io::{self, Write};

/// Whether standard output still has a reader. A closed pipe is not an error, but a full disk is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum PipeState {
    Open,
    Closed,
}

/// Prints text that may contain ANSI styles, which are removed unless standard output is a terminal.
pub fn print_styled(text: &str) -> Result<PipeState, String> {
    write_and_flush(anstream::stdout().lock(), text)
}

/// Prints text byte for byte, so that nothing in it is taken for an ANSI style.
pub fn print_plain(text: &str) -> Result<PipeState, String> {
    write_and_flush(io::stdout().lock(), text)
}

pub fn print_error(text: &str) {
    anstream::stderr().write_all(text.as_bytes()).ok();
}

fn write_and_flush(mut stdout: impl Write, text: &str) -> Result<PipeState, String> {
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        Ok(()) => Ok(PipeState::Open),
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(PipeState::Closed),
        Err(error) => Err(format!("cannot write to standard output: {error}")),
    }
}
