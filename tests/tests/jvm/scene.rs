//! The user's own frame, and the request or test that the thread serves.

use hangproof_tests::{Finding, Fixture, Launch};

fn server(name: &str) -> Launch {
    Fixture::load("tests/java/programs/Servers.java").launch().args(&[name])
}

fn is_the_hang(finding: &Finding) -> bool {
    finding.place() == "Servers.total" && finding.verdict() == "infinite"
}

#[test]
fn a_request_is_named_beside_the_arguments_of_the_users_frame() {
    for name in ["tomcat", "jetty"] {
        let by_agent = server(name).start().wait_for_finding(is_the_hang);
        let jvm = server(name).start_without_agent();
        jvm.attach_until(&[], |output| output.stdout.contains("hangproof: INFINITE"));
        for finding in [by_agent, jvm.wait_for_finding(is_the_hang)] {
            assert_eq!(finding.json["explanation"][0]["label"], "advice");
            finding.expect_line("yours", "at Servers.total(").expect_line("yours", "with customer = \"swordfish\"");
            finding.expect_line("request", "GET /total?customer=swordfish");
        }
    }
}

#[test]
fn app_says_whose_frame_is_meant_and_redact_covers_the_request() {
    let finding = server("tomcat").options("app=org.apache.catalina.*,redact").start().wait_for_finding(is_the_hang);
    finding.expect_line("yours", "at org.apache.catalina.").expect_line("loop", "at Servers.total(");
    finding.expect_line("request", "<#");
    assert!(!finding.json.to_string().contains("swordfish"), "{:#}", finding.json);
}

#[test]
fn a_test_is_named() {
    let jvm = Fixture::load("tests/java/junit/Suites.java").launch().args(&["Plain"]).start();
    jvm.wait_for_verdict("infinite").expect_line("test", "Plain.hangs");
}
