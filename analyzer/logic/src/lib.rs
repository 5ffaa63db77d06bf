//! Terms over the symbols of a proof, and the solver that judges them.

mod cases;
mod elimination;
mod guess;
mod linear;
mod smt;
mod solver;
mod term;
mod z3;

use std::rc::Rc;

pub use solver::{Solver, settle_cheaply};
pub use term::{Assignment, Node, Term, Terms};

#[derive(Clone)]
pub enum Answer {
    /// With the script that the solver found unsatisfiable, if it was asked.
    Proved(Option<Rc<str>>),
    Refuted(Rc<Assignment>),
    Unsure,
}

#[cfg(test)]
mod tests;
