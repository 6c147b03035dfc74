//! The buffering policy that `--buffer` selects.

/// When a `send` completes after it has appended its message to the channel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Buffer {
    /// It completes immediately.
    #[default]
    Unbounded,
    /// It blocks until its channel holds at most this many messages.
    Holds(usize),
    /// It either completes immediately or blocks until its channel is empty, like a standard-mode MPI send.
    Any,
}

impl std::str::FromStr for Buffer {
    type Err = String;

    fn from_str(text: &str) -> Result<Buffer, String> {
        if text == "any" {
            return Ok(Buffer::Any);
        }
        text.parse().map(Buffer::Holds).map_err(|_| "expected a number of messages, or `any`".into())
    }
}

impl Buffer {
    /// The value of `--buffer` that selects this policy; `None` for the default.
    pub(crate) fn to_cli_value(self) -> Option<String> {
        match self {
            Buffer::Unbounded => None,
            Buffer::Holds(capacity) => Some(capacity.to_string()),
            Buffer::Any => Some("any".into()),
        }
    }
}
