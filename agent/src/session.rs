//! The agent's work from load to exit: its options, the watchdog's rounds of checks, and the round of an attach.

mod analyzer;
pub mod attach;
mod budget;
mod check;
mod crowd;
mod keeper;
pub mod late;
mod rounds;
mod supervisor;
mod waits;

use std::sync::Mutex;
use std::time::Duration;
use std::{panic, thread};

use hangproof_trace::options::Options;

use crate::hold::instrument::{self, trips};
use crate::jdk::own_threads;
use crate::jvm::{self, Argument, Env, os};
use crate::life::{self, lock};
use crate::output;
use rounds::Ending;

const SET_UP_ERROR_STATUS: i32 = 2;
const HANG_STATUS: i32 = hangproof_trace::HANG_STATUS as i32;
/// How long shutdown hooks get under `on-hang=exit`. They may well wait for the thread that hangs.
const TIME_FOR_HOOKS: Duration = Duration::from_secs(3);

static OPTIONS: Mutex<Option<Options>> = Mutex::new(None);

/// Ends the process if the options are wrong. Failing the load instead would bury the reason under the JVM's lines.
pub fn configure(options: &[u8]) {
    match read_options(options) {
        Ok(options) => *lock(&OPTIONS) = Some(options),
        Err(reason) => {
            output::warn(reason);
            os::exit_at_once(SET_UP_ERROR_STATUS);
        }
    }
}

/// Also sets up the agent's output.
fn read_options(options: &[u8]) -> Result<Options, String> {
    output::look_at_stderr();
    panic::set_hook(Box::new(|panic| output::warn(format_args!("internal error: {panic}"))));
    output::start_log();
    let text = str::from_utf8(options).map_err(|_| "the options are not valid UTF-8")?;
    let options = Options::parse(text).map_err(|error| error.to_string())?;
    output::check_destinations(&options)?;
    if options.redact {
        output::redact_panics();
    }
    Ok(options)
}

pub fn warn_if_failed(outcome: jvm::Result<()>) {
    if let Err(failure) = outcome
        && !life::is_dying()
    {
        output::warn(format_args!("{failure}; the program runs on unwatched"));
    }
}

pub fn start(env: Env) {
    let start_thread = || life::start_thread(env, own_threads::new_thread(env)?, run);
    let options = lock(&OPTIONS).clone();
    if let Some(Err(failure)) = options.map(|options| instrument::set_up(env, &options)) {
        output::warn(format_args!("no class gets probes: {failure}"));
    }
    warn_if_failed(start_thread().inspect_err(|_| trips::close()));
}

/// The body of the agent's thread.
fn run(env: Env) {
    struct ClosesTrips;
    impl Drop for ClosesTrips {
        fn drop(&mut self) {
            trips::close();
        }
    }

    let Some(options) = lock(&OPTIONS).take() else { return };
    let guards = (ClosesTrips, life::Running::begin());
    log::info!("the agent is watching JDK {}", env.java_version());
    let ending = rounds::run(env, &options);
    drop(guards);
    match ending {
        Ok(Ending::Death) => {}
        Ok(Ending::Hang) => exit_for_hang(env),
        Err(failure) => warn_if_failed(Err(failure)),
    }
}

fn exit_for_hang(env: Env) {
    log::info!("ending the JVM, as on-hang=exit asks");
    let backstop = thread::Builder::new().spawn(|| {
        thread::sleep(TIME_FOR_HOOKS);
        os::exit_at_once(HANG_STATUS);
    });
    if backstop.is_ok()
        && let Ok(shutdown) = env.boot_class("java.lang.Shutdown")
        && let Ok(exit) = env.static_function(&shutdown, c"exit", c"(I)V")
    {
        // This is `System.exit` without the application's security manager and loggers.
        let _ = env.call(&exit, &[Argument::Int(HANG_STATUS)]);
    }
    os::exit_at_once(HANG_STATUS);
}

/// For the JVM's exit.
pub fn stop() {
    instrument::report_unmatched_patterns();
    life::stop();
}
