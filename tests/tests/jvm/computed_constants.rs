//! Loops that load a dynamic constant, as every method does under JaCoCo.

use hangproof_tests::{Fixture, Jdk, paths};

#[test]
fn a_dynamic_constant_is_known_and_counts_as_shared() {
    let fixture = Fixture::load("tests/java/programs/ComputedConstant.java");
    for jdk in Jdk::all() {
        for (read, verdict) in [("length", "infinite"), ("element", "stuck")] {
            let jvm = fixture.launch_on(&jdk).args(&[read]).start();
            let finding = jvm.wait_for_finding(|finding| finding.place() == "ComputedConstant.main");
            assert_eq!(finding.verdict(), verdict, "JDK {}, {read}: {finding:?}", jdk.release);
        }
    }
}

#[test]
fn a_loop_that_calls_methods_is_proved_under_jacoco() {
    let jacoco = format!("-javaagent:{}=output=none", paths::jar("org.jacoco.agent-0.8.14-runtime.jar").display());
    for options in ["after=300ms", "instrument=samples.*"] {
        let jvm = Fixture::load("samples/ExhaustedReader.java").launch().flag(&jacoco).options(options).start();
        let finding = jvm.wait_for_finding(|finding| finding.place().starts_with("samples."));
        assert_eq!(finding.verdict(), "infinite", "{options}: {finding:?}");
    }
}
