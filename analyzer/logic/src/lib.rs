//! Terms over the symbols of a proof, and the solver that judges them.

mod cases;
mod elimination;
mod guess;
mod linear;
mod smt;
mod solver;
mod term;
mod z3;

pub use solver::{Answer, Solver, settle_cheaply};
pub use term::{Assignment, Node, Term, Terms};

#[cfg(test)]
mod tests;
