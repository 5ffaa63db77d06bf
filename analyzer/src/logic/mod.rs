//! Terms over the symbols of a proof, and the solver that judges them.

mod linear;
mod smt;
mod solver;
mod term;
mod z3;

pub use solver::{Answer, Solver};
pub use term::{Assignment, Node, Term, Terms};

#[cfg(test)]
mod tests;
