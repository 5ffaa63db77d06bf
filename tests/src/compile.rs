//! Compiles fixtures with javac, kotlinc or scalac, into a cache that is keyed by everything the classes depend on.

use std::ffi::OsString;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

use crate::slot::Slot;
use crate::{Fixture, Jdk, Process, paths};

/// A compiler ends before the optimising JIT pays off.
const QUICK_START: &str = "-XX:TieredStopAtLevel=1";

const KOTLINC: &[&str] = &[
    "kotlin-compiler-1.9.24.jar",
    "kotlin-stdlib-1.9.24.jar",
    "kotlin-script-runtime-1.9.24.jar",
    "kotlin-reflect-1.6.10.jar",
    "trove4j-1.0.20200330.jar",
    "annotations-13.0.jar",
];
const SCALAC: &[&str] = &["scala-compiler-2.13.16.jar", "scala-library-2.13.16.jar", "scala-reflect-2.13.16.jar"];

/// The folder that holds the fixture's classes.
pub fn classes(fixture: &Fixture, jdk: &Jdk) -> PathBuf {
    let mut compiler = compiler(fixture, jdk);
    if !fixture.jars.is_empty() {
        compiler.arg("-cp").arg(class_path(&fixture.jars));
    }
    let mut key = DefaultHasher::new();
    (format!("{compiler:?}"), fs::read(&fixture.source).unwrap()).hash(&mut key);
    let name = fixture.source.file_stem().unwrap().display();
    let classes = paths::cache("test-classes").join(format!("{name}-{:016x}", key.finish()));

    let _slot = Slot::take();
    if !classes.exists() {
        let fresh = paths::scratch();
        Process::run(compiler.arg("-d").arg(fresh.path()).arg(&fixture.source)).expect_status(0);
        // Another test may have won the race, with the same classes.
        let renamed = fs::rename(fresh.path(), &classes);
        assert!(classes.exists(), "cannot create {}: {renamed:?}", classes.display());
    }
    classes
}

fn compiler(fixture: &Fixture, jdk: &Jdk) -> Command {
    match fixture.source.extension().and_then(|extension| extension.to_str()) {
        Some("kt") => from_jars(KOTLINC, &["org.jetbrains.kotlin.cli.jvm.K2JVMCompiler", "-no-stdlib", "-no-reflect"]),
        Some("scala") => from_jars(SCALAC, &["scala.tools.nsc.Main"]),
        _ => {
            let mut javac = jdk.tool("javac");
            javac.arg(format!("-J{QUICK_START}")).args([fixture.debug_info, "-proc:none", "-encoding", "UTF-8"]);
            javac
        }
    }
}

/// Runs on the oldest JDK, because a compiler cannot read the classes of a JDK that is much newer than itself.
fn from_jars(jars: &[&str], arguments: &[&str]) -> Command {
    let mut java = Jdk::all().into_iter().min().unwrap().tool("java");
    java.args([QUICK_START, "-cp"]).arg(class_path(jars)).args(arguments).arg("-Werror");
    java
}

fn class_path(jars: &[impl AsRef<str>]) -> OsString {
    env::join_paths(jars.iter().map(|name| paths::jar(name.as_ref()))).unwrap()
}
