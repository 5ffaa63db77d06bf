//! All that a proof trusts, beyond the instructions, the solver and the agent's facts.

pub mod check;
pub mod machine;
pub mod models;
