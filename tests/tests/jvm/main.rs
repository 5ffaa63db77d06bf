//! The integration tests. They share one executable, which links once and keeps one count of running JVMs.

mod command_line;
mod harness;
