//! The MiniMP front end: parsing, then lowering to IR.

pub mod lower;
pub mod syntax;
