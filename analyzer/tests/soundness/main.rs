//! Tests of the provers and the checker against loops whose fate the real JVM has shown. See `docs/soundness.md`.

mod certificates;
mod class_file;
mod damage;
mod generated_loops;
mod generator;
mod held;
mod oracle;
mod stand_in;
mod start;
mod syntax;
