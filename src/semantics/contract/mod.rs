//! Function contracts: the meaning of their clauses, the checks at a call and a return, and the stubs of `--modular`.

mod assigns;
mod call;
mod clauses;
mod definedness;
mod stub;
mod waitsfor;
