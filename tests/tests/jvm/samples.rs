//! The samples, which are also the core that runs on every installed JDK.

use hangproof_tests::{Finding, Fixture, Jdk, Output, Process, Slot, Trial, hangproof, paths};

fn sample(name: &str) -> Fixture {
    Fixture::load(&format!("samples/{name}.java"))
}

fn check_on_every_jdk(name: &str) {
    let fixture = sample(name);
    for jdk in Jdk::all() {
        println!("on {}", jdk.home.display());
        let output = Trial::expect_right(&fixture, fixture.launch_on(&jdk).flag("-Xcheck:jni")).output;
        // HotSpot prints these on standard output, in both spellings.
        assert!(!output.to_string().to_uppercase().contains("WARNING"), "{output}");
    }
}

/// `exit` waits for the whole text to be printed.
fn explain(fixture: &Fixture) -> Output {
    fixture.launch().options("on-hang=exit").start().finish().expect_status(77)
}

#[track_caller]
fn check_ring(output: &Output, label: &str) {
    let rotations = [[10, 20, 30], [20, 30, 10], [30, 10, 20]];
    let ring = |[a, b, c]: [i32; 3]| format!("{label}Node(value={a}) -> Node(value={b}) -> Node(value={c}) -> back");
    assert!(rotations.into_iter().any(|values| output.stderr.contains(&ring(values))), "{output}");
}

#[test]
fn circular_list() {
    check_on_every_jdk("CircularList");
}

#[test]
fn zero_length_search() {
    check_on_every_jdk("ZeroLengthSearch");
}

#[test]
fn exhausted_reader() {
    check_on_every_jdk("ExhaustedReader");
}

#[test]
fn circular_list_on_rhino() {
    check_on_every_jdk("RhinoCircularList");
}

#[test]
fn the_text_shows_the_ring_and_a_frame_that_ides_link() {
    let output = explain(&sample("CircularList"));
    check_ring(&output, "node: ");
    let frame = |line| format!("at samples.CircularList.contains(CircularList.java:{line})");
    assert!((19..=20).any(|line| output.stderr.contains(&frame(line))), "{output}");
    assert!(output.stderr.lines().count() <= 40, "the finding should fit one screen\n{output}");
}

#[test]
fn the_ring_is_shown_without_debug_information() {
    let mut fixture = sample("CircularList");
    fixture.debug_info = "-g:none";
    let output = explain(&fixture);
    check_ring(&output, "");
    assert!(output.stderr.contains("at samples.CircularList.contains("), "{output}");
}

#[test]
fn the_json_has_the_promised_fields() {
    let json = sample("CircularList").launch().start().wait_for_verdict("infinite").json;
    assert_eq!(json["format"], 1, "{json}");
    assert_eq!(json["thread"]["name"], "main", "{json}");
    assert_eq!(json["loop"]["file"], "CircularList.java", "{json}");
    assert!(json["loop"]["line"] == 19 || json["loop"]["line"] == 20, "{json}");
    assert_eq!(json["recorder"], "step", "{json}");
    assert!(json["assumes"].is_array() && json["depends_on"].is_array() && json["millis"].is_u64(), "{json}");
}

#[test]
fn run_reaches_a_jvm_directly_and_behind_another_launcher() {
    for launcher in [&[][..], &["env"]] {
        let java = sample("CircularList").launch().words();
        let folder = paths::scratch();
        let report = folder.path().join("it's a \"report\", really");
        let mut run = hangproof();
        run.args(["run", "--after", "300ms", "--on-hang", "exit", "--report"]).arg(&report);
        let _slot = Slot::take();
        Process::run(run.arg("--").args(launcher).args(java)).expect_status(77);
        assert_eq!(Finding::read_all(&report).last().map(Finding::verdict), Some("infinite"));
    }
}
