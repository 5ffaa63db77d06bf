//! Publicly reported hangs in released libraries, a desktop application, and the output of other compilers.

use std::process::Command;

use hangproof_tests::{Fixture, Jdk, Launch, Process, Trial, paths};

fn check(path: &str) {
    let fixture = Fixture::load(&format!("tests/java/{path}"));
    Trial::expect_right(&fixture, fixture.launch());
}

#[test]
fn disruptor() {
    check("bugs/DisruptorHugeCapacity.java");
}

#[test]
fn guava() {
    check("bugs/GuavaCauseCycle.java");
}

#[test]
fn jackson() {
    check("bugs/JacksonSpaceBeforeColon.java");
}

#[test]
fn jettison() {
    check("bugs/JettisonOpenComment.java");
}

#[test]
fn json_lib() {
    check("bugs/JsonLibUnclosedComment.java");
}

#[test]
fn jsonp() {
    check("bugs/JsonpSkipUnclosedArray.java");
}

#[test]
fn jsoup() {
    check("bugs/JsoupAccentedEndTag.java");
}

/// Each turn lays out a new line below the last, so no state comes back. The loop must at least be named in time.
#[test]
fn openhtmltopdf() {
    let fixture = Fixture::load("tests/java/bugs/OpenHtmlFloatedTable.java");
    let jvm = fixture.launch().start();
    let finding = jvm.wait_for_finding(|finding| fixture.loops.contains(&finding.place()));
    assert_ne!(finding.verdict(), "waiting", "{}", jvm.process.output());
}

#[test]
fn kotlin() {
    check("languages/KotlinManagerChain.kt");
}

#[test]
fn scala() {
    check("languages/ScalaRedirects.scala");
}

/// The macro's variables hang off a static namespace, which the window's threads can reach, so `stuck` is right too.
#[test]
fn jedit_with_a_looping_macro() {
    let screen =
        Process::start(Command::new("Xvfb").args(["-displayfd", "1", "-nolisten", "tcp", "-nolisten", "unix"]));
    let number = screen.wait_for("a display", || Some(screen.output().stdout).filter(|line| line.ends_with('\n')));
    let jdk = Jdk::all().into_iter().find(|jdk| jdk.home.join("lib/libawt_xawt.so").exists());
    let jdk = jdk.expect("every JDK is headless: run scripts/test, which installs the rest");
    let run_macro = format!("-run={}", paths::project("tests/jedit/SkipIndent.bsh").display());

    let jvm = Launch::new(&jdk, "/usr/share/jedit/jedit.jar", "org.gjt.sp.jedit.jEdit")
        .args(&["-settings=settings", "-noserver", "-nosplash", "-noplugins", &run_macro])
        .env("DISPLAY", &format!(":{}", number.trim()))
        .start();
    let finding = jvm.wait_for_finding(|finding| matches!(finding.verdict(), "infinite" | "stuck"));
    assert_eq!(finding.place(), "org.gjt.sp.jedit.bsh.BSHWhileStatement.eval", "{}", jvm.process.output());
}
