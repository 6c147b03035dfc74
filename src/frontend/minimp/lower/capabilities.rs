//! The effect system of the front end: the constructs that a context may allow or forbid.

use crate::base::source::{Diagnostic, Span};

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Capabilities: u16 {
        const NPROCS = 1;
        const INPUT = 1 << 1;
        const PID = 1 << 2;
        /// Accessing a per-process global variable.
        const GLOBAL = 1 << 3;
        const SHARED = 1 << 4;
        const CHOOSE = 1 << 5;
        /// Calling a function. Calling a definition requires only the capabilities of its body.
        const CALL = 1 << 6;
        /// `e@q` and `\on`.
        const REMOTE = 1 << 7;
        /// `\at` and `\channel`.
        const SYSTEM_STATE = 1 << 8;
        const OLD = 1 << 9;
        const RESULT = 1 << 10;
    }
}

impl Capabilities {
    /// Values that are the same for all processes throughout an execution.
    pub const READ_ONLY: Self = Self::NPROCS.union(Self::INPUT);
    /// Values that no other process can change.
    pub const PRIVATE: Self = Self::READ_ONLY.union(Self::PID).union(Self::GLOBAL);
    pub const PURE: Self = Self::PRIVATE.union(Self::SHARED);
    pub const IMPURE: Self = Self::CHOOSE.union(Self::CALL);
    /// What an invariant or a goal may use.
    pub const PROPERTY: Self = Self::PURE.union(Self::REMOTE).union(Self::SYSTEM_STATE);
}

/// Reports the first of the `missing` capabilities. `context` is the subject of the message, such as "a constant".
pub fn diagnose_missing_capability(context: &str, missing: Capabilities, span: Span) -> Diagnostic {
    let diagnose = |construct: &str| Diagnostic::at(span, format!("{context} cannot use {construct}"));
    match missing.iter().next().expect("`missing` is not empty") {
        Capabilities::NPROCS => diagnose("`NPROCS`"),
        Capabilities::INPUT => diagnose("an input"),
        Capabilities::PID => diagnose("`PID`"),
        Capabilities::GLOBAL => diagnose("a global variable"),
        Capabilities::SHARED => diagnose("a shared variable"),
        Capabilities::CHOOSE => diagnose("`choose`").with_help("store the choice in a variable first"),
        Capabilities::CALL => {
            diagnose("a call of a function").with_help("write a definition, such as `int twice(int x) = 2 * x;`")
        }
        Capabilities::REMOTE => {
            diagnose("`@`").with_help("`@` belongs in a collective `requires` or `ensures`, an invariant or a goal")
        }
        Capabilities::SYSTEM_STATE => {
            diagnose("`\\at` or `\\channel`").with_help("they belong in an invariant or a goal")
        }
        Capabilities::OLD => diagnose("`\\old`").with_help("it belongs in a contract"),
        Capabilities::RESULT => {
            diagnose("`\\result`").with_help("it belongs in an `ensures` of a function that returns a value")
        }
        capability => unreachable!("{capability:?} has no description"),
    }
}
