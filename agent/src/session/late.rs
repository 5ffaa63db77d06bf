//! Starts the watchdog in a JVM that is already running its tests, for the jar `hangproof-test`.
//!
//! Such a JVM grants only what it grants to `attach`. A fault is the caller's to report, and never ends the JVM.

use std::sync::Mutex;

use super::{OPTIONS, keeper, read_options, run};
use crate::hold::{self, junit};
use crate::jdk::own_threads;
use crate::jvm::{Env, Failure, Result};
use crate::life::{self, lock};

/// A build tool that runs tests in its own JVM asks again from each class loader.
static HAS_STARTED: Mutex<bool> = Mutex::new(false);

pub fn start(env: Env, options: &str) -> Result<()> {
    let mut has_started = lock(&HAS_STARTED);
    if *has_started {
        return Ok(());
    }
    let wrong = |reason: &str| Failure(format!("{reason}; correct hangproof.options"));
    let options = read_options(options.as_bytes()).map_err(|reason| wrong(&reason))?;
    if options.after_iterations.is_some() || !options.instrument.is_empty() {
        return Err(wrong("probes and counts of iterations need a JVM that is started with the agent"));
    }
    hold::require_means(env)?;
    if options.analyzer.is_none() {
        let remedy = "it needs libstdc++ and a glibc that is not too old: see docs/install.md";
        keeper::try_analyzer().map_err(|failure| Failure(format!("{failure}; {remedy}")))?;
    }
    junit::note_extension();
    *lock(&OPTIONS) = Some(options);
    life::start_thread(env, own_threads::new_thread(env)?, run)?;
    *has_started = true;
    Ok(())
}
