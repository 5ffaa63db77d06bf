//! The machine and its models against the real JVM. `Trials.java` says how a verdict shows that the two agree.

mod assembled;
mod expressions;

use std::{env, fs};

use hangproof_tests::{Jdk, Launch, NEWEST_TESTED, Process, Slot, paths};

/// Whatever the verdict, the program is thrown on to its next loop.
const OPTIONS: &str =
    "after=100ms,hold=30s,ignore=main,on-hang=throw,hang=infinite:stuck:waiting:overflow:finite:unknown,grace=0s";

fn check(program: &str, least_trials: usize) {
    let jdks: Vec<_> = Jdk::all().into_iter().filter(|jdk| jdk.release <= NEWEST_TESTED).collect();
    assert!(jdks.iter().any(|jdk| jdk.release == NEWEST_TESTED), "this test needs JDK {NEWEST_TESTED}");
    check_on(jdks, program, &[], least_trials);
}

/// A library's code is the same on every JDK.
fn check_library(program: &str, jars: &[&str], least_trials: usize) {
    check_on(vec![Jdk::preferred()], program, jars, least_trials);
}

fn check_on(jdks: Vec<Jdk>, program: &str, jars: &[&str], least_trials: usize) {
    let mut wrong = Vec::new();
    for jdk in jdks {
        let (sources, classes) = (paths::project("tests/java/differential"), paths::scratch());
        let expressions = classes.path().join("Expressions.java");
        fs::write(&expressions, expressions::source()).unwrap();
        fs::write(classes.path().join("Assembled.class"), assembled::class_file()).unwrap();
        let class_path = jars.iter().map(|name| paths::jar(name)).chain([classes.path().to_owned()]);
        let (class_path, mut javac) = (env::join_paths(class_path).unwrap(), jdk.tool("javac"));
        javac.args(["-proc:none", "-cp"]).arg(&class_path);
        javac.args(["-J-XX:TieredStopAtLevel=1", "-g", "-d"]).arg(classes.path()).arg("-sourcepath").arg(&sources);
        // The source path does not lead to `Stranger`, which is of another package.
        javac.args([program, "Stranger"].map(|name| sources.join(format!("{name}.java")))).arg(expressions);
        let slot = Slot::take();
        Process::run(&mut javac).expect_status(0);
        drop(slot);

        let mut jvm = Launch::new(&jdk, class_path, program).options(OPTIONS).start();
        let (output, findings) = (jvm.finish().expect_status(0), jvm.findings());
        assert!(output.stdout.lines().count() >= least_trials, "{output}");
        for (right, name) in output.stdout.lines().map(|line| line.split_once(' ').unwrap()) {
            let own: Vec<_> = findings.iter().filter(|finding| finding.thread() == name).collect();
            if own.is_empty() || own.iter().any(|finding| !right.split('|').any(|it| it == finding.verdict())) {
                let found: Vec<_> =
                    own.iter().map(|finding| format!("{finding} ({})", finding.json["reason"])).collect();
                wrong.push(format!("JDK {}, {name}: wanted {right}, found {}", jdk.release, found.join(" ")));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn arithmetic_agrees_with_the_jvm() {
    check("Arithmetic", 7);
}

#[test]
fn instructions_agree_with_the_jvm() {
    check("Instructions", 10);
}

#[test]
fn exact_models_agree_with_the_jvm() {
    check("Natives", 13);
}

#[test]
fn inexact_models_hide_no_exit() {
    check("Effects", 42);
}

#[test]
fn summaries_of_collections_hide_no_exit() {
    check("Collecting", 44);
}

#[test]
fn partial_texts_hide_no_exit() {
    check("Texts", 11);
}

#[test]
fn chance_calendars_and_files_hide_no_exit() {
    check("Everyday", 21);
}

#[test]
fn output_hides_no_exception_and_no_callback() {
    check("Printing", 14);
}

#[test]
fn logback_hides_no_part_of_the_applications() {
    check_library("WithLogback", &["logback-classic-1.5.11.jar", "logback-core-1.5.11.jar", "slf4j-api-2.0.16.jar"], 9);
}

#[test]
fn log4j_hides_no_part_of_the_applications() {
    check_library("WithLog4j", &["log4j-api-2.24.3.jar", "log4j-core-2.24.3.jar"], 9);
}

#[test]
fn an_exception_that_is_not_loaded_ends_a_loop_only_if_it_is_sure_to() {
    check("Throwing", 7);
}

#[test]
fn zlib_is_followed_only_where_it_gets_no_further() {
    check("Compressing", 7);
}

#[test]
fn only_the_same_untouched_input_is_frozen() {
    check("Sources", 13);
}
