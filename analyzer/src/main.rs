//! The `hangproof` executable: the user's commands, and the analyzer process that the agent starts.

mod cli;

use std::io::{self, Write};
use std::process::ExitCode;

use hangproof_trace::text::escaped;

const USAGE_STATUS: u8 = 2;

/// The machines make and drop small states all the time, which took the system's allocator a fifth of a scan.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    env_logger::Builder::from_env(env_logger::Env::new().filter_or("HANGPROOF_LOG", "off")).init();
    cli::main().unwrap_or_else(|error| {
        // With standard error closed, the status is all that can be said.
        let _ = writeln!(io::stderr(), "hangproof: {}", escaped(&format!("{error:#}")));
        ExitCode::from(USAGE_STATUS)
    })
}
