//! Calls that the JVM links at run time: a record's methods, and reflection.

use hangproof_tests::{Finding, Fixture, Jdk, NEWEST_TESTED};

#[test]
fn by_attach_a_record_compares_and_hashes_as_on_the_jvm() {
    let fixture = Fixture::load("tests/java/programs/RecordKeys.java");
    for jdk in Jdk::all() {
        let jvm = fixture.launch_on(&jdk).args(&["agrees"]).start_without_agent();
        let is_proved = |it: &Finding| it.to_string() == "infinite in RecordKeys.agrees";
        jvm.attach_until(&[], |_| jvm.findings().iter().any(is_proved));
    }
}

#[test]
fn a_component_whose_equals_has_effects_hides_no_exit() {
    let jvm = Fixture::load("tests/java/programs/RecordKeys.java").launch().args(&["tires"]).start_without_agent();
    jvm.attach_until(&[], |output| output.stdout.contains("RecordKeys.tires"));
    assert!(jvm.findings().iter().all(|it| !matches!(it.verdict(), "infinite" | "stuck")), "{:#?}", jvm.findings());
}

#[test]
fn a_call_through_reflection_is_followed() {
    let jvm = Fixture::load("tests/java/programs/ReflectiveCursor.java").launch().start();
    assert_eq!(jvm.wait_for_verdict("infinite").place(), "ReflectiveCursor.main");
}

#[test]
fn by_attach_the_result_of_a_compiled_call_is_known_not_to_be_null() {
    let newest = Jdk::at_least(NEWEST_TESTED);
    let jvm = Fixture::load("tests/java/programs/ReflectiveCursor.java").launch_on(&newest).start_without_agent();
    jvm.attach_until(&[], |_| jvm.findings().iter().any(|it| it.to_string() == "infinite in ReflectiveCursor.main"));
}

#[test]
fn by_attach_a_digest_is_followed_through_its_exact_handles() {
    let fixture = Fixture::load("tests/cases/everyday/ProofOfWorkWithoutNonce.java");
    let jvm = fixture.launch_on(&Jdk::at_least(NEWEST_TESTED)).start_without_agent();
    jvm.attach_until(&[], |_| jvm.findings().iter().any(|it| matches!(it.verdict(), "infinite" | "stuck")));
}
