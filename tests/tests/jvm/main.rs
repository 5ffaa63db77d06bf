//! The integration tests. They share one executable, which links once and keeps one count of running JVMs.

mod attach;
mod attach_refusals;
mod attach_traps;
mod build_tools;
mod call_sites;
mod cases;
mod command_line;
mod computed_constants;
mod containers;
mod differential;
mod evidence;
mod explanations;
mod failures;
mod fuzzing;
mod generated_waits;
mod harness;
mod healthy;
mod help;
mod ide;
mod junit;
mod likely;
mod matrix;
mod modelled_loops;
mod options;
mod page;
mod probes;
mod real_code;
mod recursion;
mod redact;
mod rewriting;
mod samples;
mod scene;
mod sharing;
mod side_effects;
mod soak;
mod surroundings;
mod test_jar;
mod triage;
mod waits;

use std::env::consts::ARCH;
use std::fs;
use std::path::{Path, PathBuf};

use hangproof_tests::{Fixture, Jdk, Jvm, Launch, Output};
use rustix::process::geteuid;

/// Threads that spin until the test lets the program end, each given as `LOOP=NAME`.
fn spinners(threads: &[&str]) -> Launch {
    Fixture::load("tests/java/programs/Spinners.java").launch().args(threads)
}

/// The spinners run on for a while, undisturbed, and then the program ends as it does alone.
#[track_caller]
fn expect_normal_end(jvm: &mut Jvm) -> Output {
    let output = jvm.finish().expect_status(0);
    assert_eq!(output.stdout, "ended normally\n", "{output}");
    output
}

#[track_caller]
fn require_root() {
    assert!(geteuid().is_root(), "this test acts as two users: run it as root, or leave it out with `--skip as_root`");
}

/// Puts a harmless library with the name of musl's loader in the folder. A JVM that preloads it looks like Alpine's.
fn pose_as_musl(folder: &Path) -> PathBuf {
    let library = folder.join(format!("ld-musl-{ARCH}.so.1"));
    fs::copy(Jdk::preferred().home.join("lib/libjsig.so"), &library).unwrap();
    library
}
