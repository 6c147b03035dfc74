//! Static analyses of a program.

pub mod cone_of_influence;
pub mod counting_loops;
pub mod effects;
pub mod live_variables;
