//! Builds the agent for the executable to carry, since `cargo install` installs no libraries.
//!
//! Cargo cannot yet depend on another package's shared library, so this runs Cargo again. A build of the whole workspace
//! puts the agent beside the executable anyway, says so with the feature `agent-beside`, and carries nothing.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

/// Names an absolute target folder whose compiled dependencies the agent's build may reuse.
const FOLDER_VARIABLE: &str = "HANGPROOF_AGENT_TARGET_DIR";

fn main() {
    let out = PathBuf::from(variable("OUT_DIR"));
    let carried = out.join("carried-agent");
    println!("cargo::rerun-if-changed=build.rs");
    if env::var_os("CARGO_FEATURE_AGENT_BESIDE").is_some() {
        fs::write(carried, []).expect("cannot write to OUT_DIR");
    } else {
        let folder = env::var_os(FOLDER_VARIABLE).map_or(out.join("agent"), PathBuf::from);
        fs::copy(build_agent(&folder), carried).expect("cannot copy the agent");
    }
}

fn build_agent(folder: &Path) -> PathBuf {
    for source in ["agent", "bytecode", "trace", "Cargo.toml", "Cargo.lock"] {
        println!("cargo::rerun-if-changed=../{source}");
    }
    let foreign_target = Some(variable("TARGET")).filter(|target| *target != variable("HOST"));
    let status = Command::new(variable("CARGO"))
        .args(["build", "--release", "--locked", "--manifest-path", "../agent/Cargo.toml"])
        .args(foreign_target.iter().flat_map(|target| ["--target", target]))
        // The outer Cargo holds the locks of its own folders.
        .env("CARGO_TARGET_DIR", folder)
        .env("CARGO_BUILD_BUILD_DIR", folder)
        .env("CARGO_INCREMENTAL", "0")
        // This is clippy, when the outer command is.
        .env_remove("RUSTC_WORKSPACE_WRAPPER")
        .status()
        .expect("cannot run cargo");
    assert!(status.success(), "cannot build the agent");
    // Cargo's configuration may name the host as a target, which moves the output too.
    let built =
        [folder.join(variable("TARGET")), folder.to_owned()].map(|folder| folder.join("release/libhangproof.so"));
    built.into_iter().find(|path| path.is_file()).expect("cannot find the agent that was built")
}

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_else(|error| panic!("{name}: {error}"))
}
