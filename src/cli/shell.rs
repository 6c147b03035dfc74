//! Writes command lines that a user can paste into a shell.

use std::ffi::OsStr;
use std::fmt::Write;
use std::path::{Path, PathBuf};

/// The same path, in a form that cannot be taken for an option.
pub fn as_operand(path: &Path) -> PathBuf {
    if path.as_os_str().as_encoded_bytes().starts_with(b"-") { Path::new(".").join(path) } else { path.to_owned() }
}

/// Quotes one argument. Control characters and invalid UTF-8 become `$'\xNN'` escapes, so none reaches the terminal.
pub fn quote_argument(argument: &OsStr) -> String {
    let printable = argument.to_str().filter(|text| !text.contains(char::is_control));
    if let Some(quoted) = printable.and_then(|text| shlex::try_quote(text).ok()) {
        return quoted.into_owned();
    }
    let mut quoted = String::from("$'");
    for &byte in argument.as_encoded_bytes() {
        if byte.is_ascii_graphic() && !b"'\\".contains(&byte) {
            quoted.push(char::from(byte));
        } else {
            write!(quoted, "\\x{byte:02x}").ok();
        }
    }
    quoted + "'"
}
