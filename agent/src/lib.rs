//! The JVMTI agent. It finds threads that spin, holds them, and tells the analyzer process what it asks.
//!
//! Everything runs on one agent thread, except the [`recorder`]'s callbacks, which run on the thread being checked,
//! the class-load hook and counters of [`instrument`], and a [`visit`].
//! The agent never runs application code, never lets a panic reach the JVM, and keeps `unsafe` inside [`jvm`].

#![deny(unsafe_code)]

mod ahead;
mod analyzer;
mod answers;
mod check;
mod class_files;
mod escape_analysis;
mod grip;
mod instrument;
mod jdk;
mod junit;
#[allow(unsafe_code)]
mod jvm;
mod life;
mod memory;
mod output;
mod recorder;
mod rounds;
mod supervisor;
mod visit;
mod watchdog;
