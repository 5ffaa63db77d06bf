//! Archives of every layout are read, and what is corrupt or too large is named and skipped.

use std::os::unix::fs::symlink;

use hangproof_tests::{Process, hangproof, paths};

use crate::{Scanned, class, folder_of, jar, plain, scan};

fn scan_jar(entries: &[(&str, &[u8])]) -> Scanned {
    scan(&[folder_of([("app.jar", jar(entries))]).path().join("app.jar")])
}

fn entries(scanned: &Scanned) -> Vec<String> {
    let entry =
        |finding: &serde_json::Value| plain(&finding["loop"]["origin"]).split_once("app.jar!/").unwrap().1.to_owned();
    scanned.findings.iter().map(entry).collect()
}

#[test]
fn nested_and_fat_jars_are_read_and_a_repeated_class_counts_once() {
    let (year, search) = (class("LeapYearLastDay"), class("CircularListSearch"));
    let library = jar(&[("Search.class", &search), ("Year.class", &year)]);
    let scanned = scan_jar(&[("BOOT-INF/classes/Year.class", &year), ("BOOT-INF/lib/a.jar", &library), ("a.txt", b"")]);
    assert_eq!(entries(&scanned), ["BOOT-INF/classes/Year.class", "BOOT-INF/lib/a.jar!/Search.class"]);
    assert_eq!(scanned.output.stderr, "");
}

#[test]
fn every_version_in_a_multi_release_jar_is_judged() {
    let (old, mut new) = (class("LeapYearLastDay"), class("LeapYearLastDay"));
    const MINOR_VERSION: usize = 5;
    new[MINOR_VERSION] = 1;
    let scanned = scan_jar(&[("Year.class", &old), ("META-INF/versions/21/Year.class", &new)]);
    assert_eq!(entries(&scanned), ["Year.class", "META-INF/versions/21/Year.class"]);
    assert!(scanned.findings.iter().all(|finding| finding["verdict"] == "hangs-if"));
}

#[test]
fn a_corrupt_entry_is_named_without_commanding_the_terminal() {
    let year = class("LeapYearLastDay");
    let scanned = scan_jar(&[("Cut\x1b[2J\n.class", &year[..100]), ("Year.class", &year)]);
    assert_eq!(entries(&scanned), ["Year.class"]);
    let output = scanned.output.expect_one_message(&["skipped", r"app.jar!/Cut\u{1b}[2J\n.class"]);
    assert!(output.stdout.ends_with("Skipped 1 entry.\n"), "{output}");
}

#[test]
fn size_and_nesting_have_limits() {
    let year = class("LeapYearLastDay");
    let scanned = scan_jar(&[("Huge.class", &vec![0; 17 << 20]), ("Year.class", &year)]);
    scanned.output.expect_one_message(&["Huge.class: larger than the limit of 16 MiB"]);
    let deep = (0..3).fold(jar(&[]), |inner, _| jar(&[("in.jar", &inner)]));
    let scanned = scan_jar(&[("in.jar", &deep), ("Year.class", &year)]);
    scanned.output.expect_one_message(&["nested more than 4 deep"]);
}

#[test]
fn a_link_back_to_its_folder_is_followed_once() {
    let folder = folder_of([("Year.class", class("LeapYearLastDay"))]);
    symlink(folder.path(), folder.path().join("again")).unwrap();
    let scanned = scan(&[folder.path()]);
    assert_eq!((scanned.findings.len(), scanned.output.stderr.as_str()), (1, ""));
}

#[test]
fn a_scan_with_nothing_to_read_or_nowhere_to_write_is_refused() {
    let folder = folder_of([("notes.txt", "")]);
    let check = |arguments: &[&str], part| {
        let output = Process::run(hangproof().arg("scan").args(arguments).current_dir(&folder));
        output.expect_status(2).expect_one_message(&[part]);
    };
    check(&["missing.jar"], "cannot read missing.jar");
    check(&["."], "no class was found");
    check(&["--report", "missing/loops.jsonl", "."], "cannot write missing/loops.jsonl");
    check(&["--sources", "notes.txt", "."], "notes.txt is not a folder");
}

#[test]
fn ctrl_c_ends_a_scan() {
    let (jdk, folder) = (hangproof_tests::Jdk::preferred(), paths::scratch());
    let mut extract = jdk.tool("jimage");
    extract.args(["extract", "--include", "regex:/java.base/java/.*", "--dir"]).arg(folder.path());
    Process::run(extract.arg(jdk.home.join("lib/modules"))).expect_status(0);
    // A test that was started in the background would pass on its wish to ignore the signal.
    let mut command = std::process::Command::new("env");
    let scan =
        Process::start(command.arg("--default-signal=INT").arg(paths::executable()).arg("scan").arg(folder.path()));
    // Z3 has a thread for its time limit.
    let threads = || paths::entries(format!("/proc/{}/task", scan.id()).as_ref()).len();
    scan.wait_for("a query", || (threads() > 2 + std::thread::available_parallelism().unwrap().get()).then_some(()));
    scan.signal(rustix::process::Signal::INT);
    scan.wait_for_exit().expect_status(130);
}
