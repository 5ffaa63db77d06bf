//! `hangproof attach` on JVMs that were started with no flag.

use std::fs;

use hangproof_tests::{Finding, Fixture, Jdk, Jvm, Launch, Output, Process, hangproof, paths};
use rustix::process::Signal;

const HANG: Option<i32> = Some(77);

fn program(name: &str) -> Fixture {
    Fixture::load(&format!("tests/java/programs/{name}.java"))
}

fn case(name: &str) -> Fixture {
    Fixture::load(&format!("tests/cases/{name}.java"))
}

fn start_until_ready(launch: Launch) -> Jvm {
    let jvm = launch.start_without_agent();
    jvm.process.wait_for("ready", || jvm.process.output().stdout.contains("ready").then_some(()));
    jvm
}

#[track_caller]
fn attach_until_hang(jvm: &Jvm, arguments: &[&str]) -> (Output, Finding) {
    let output = jvm.attach_until(arguments, |output| output.status == HANG);
    (output, jvm.findings().pop().unwrap())
}

#[track_caller]
fn check_case(name: &str, jdk: &Jdk) {
    let fixture = case(name);
    let jvm = fixture.launch_on(jdk).start_without_agent();
    let is_in_place =
        |it: &&Finding| !it.json["loop"].is_null() && (fixture.loops.is_empty() || fixture.loops.contains(&it.place()));
    let is_right = |it: &Finding| it.verdict() == fixture.verdicts[0] && is_in_place(&it);
    jvm.attach_until(&[], |_| jvm.findings().iter().any(is_right));
    for finding in jvm.findings().iter().filter(is_in_place) {
        assert!(is_right(finding) || !finding.is_proof(), "{name} on {jdk:?}: {finding}");
        assert_eq!(finding.json["recorder"], "ahead");
    }
}

#[test]
fn a_ring_is_proved_twice_and_nothing_is_left_behind() {
    for jdk in Jdk::all() {
        let jvm = case("papers/CircularListSearch").launch_on(&jdk).flag("-Xcheck:jni").start_without_agent();
        for _ in 0..2 {
            let (output, finding) = attach_until_hang(&jvm, &[]);
            assert_eq!(finding.to_string(), "infinite in CircularListSearch.indexOf");
            assert!(
                output.stdout.contains("-> Node(value=20)") || output.stdout.contains(": Node(value=20)"),
                "{output}"
            );
            assert!(finding.json["pauses"]["thread_micros"].as_u64() > Some(0), "{}", finding.json);
        }
        let maps = fs::read_to_string(format!("/proc/{}/maps", jvm.process.id())).unwrap();
        assert!(!maps.contains("memfd:hangproof"));
        assert!(!jvm.process.output().stdout.contains("WARNING"), "{}", jvm.process.output());
    }
}

#[test]
fn every_kind_of_value_is_read_from_every_kind_of_frame() {
    let modes: [&[&str]; 3] = [
        &["-Xint"],
        &["-Xbatch", "-XX:TieredStopAtLevel=1"],
        &["-Xbatch", "-XX:-TieredCompilation", "-XX:CompileCommand=dontinline,*::*Out"],
    ];
    for jdk in Jdk::all() {
        for flags in modes {
            let launch = flags.iter().fold(program("Registers").launch_on(&jdk), |launch, flag| launch.flag(flag));
            let jvm = start_until_ready(launch);
            let is_found = |wanted: &str| jvm.findings().iter().any(|finding| finding.to_string() == wanted);
            let wanted = ["infinite in Registers.locals", "infinite in Registers.results"];
            jvm.attach_until(&["--pause", "10s"], |_| wanted.into_iter().all(is_found));
        }
    }
}

#[test]
fn each_verdict_and_each_unseen_call_has_its_case() {
    let jdks = Jdk::all();
    let names = [
        "library/HashMapTreeBinShared",
        "library/StreamWorklistCycle",
        "library/FileEofTerminator",
        "library/EofCountsBackwards",
        "papers/PrintGrowingCounter",
        "finite/CountedLongLoop",
        "interpreters/RhinoRingInterpreted",
        "interpreters/RhinoRingCompiled",
    ];
    names.into_iter().zip(jdks.iter().cycle()).for_each(|(name, jdk)| check_case(name, jdk));
    check_case("heap/VirtualThreadRing", &Jdk::at_least(21));
}

#[test]
fn a_flag_that_compiled_code_no_longer_reads_is_not_called_finite() {
    let jvm = start_until_ready(program("StaleFlag").launch().flag("-Xbatch").flag("-XX:-TieredCompilation"));
    let output = jvm.attach(&[]).expect_status(0);
    assert!(output.stdout.contains("UNKNOWN") && output.stdout.contains("lacks `volatile`"), "{output}");
}

fn with_stale_limit(jdk: &Jdk, limits: [i64; 2]) -> Jvm {
    let launch = program("StaleLimit").launch_on(jdk).flag("-Xbatch").flag("-XX:-TieredCompilation");
    start_until_ready(launch.args(&[&limits[0].to_string(), &limits[1].to_string()]))
}

#[test]
fn a_limit_that_compiled_code_has_not_seen_does_not_make_a_loop_finite() {
    let jvm = with_stale_limit(&Jdk::preferred(), [-1, 1 << 42]);
    jvm.attach_until(&[], |_| !jvm.findings().is_empty());
    let finding = &jvm.findings()[0];
    assert!(matches!(finding.verdict(), "unknown" | "likely-finite"), "{finding}");
    assert_eq!(finding.place(), "StaleLimit.count");
}

#[test]
fn a_limit_that_compiled_code_no_longer_reads_is_not_called_infinite() {
    for jdk in Jdk::all() {
        let jvm = with_stale_limit(&jdk, [1 << 42, -1]);
        let (output, finding) = attach_until_hang(&jvm, &[]);
        assert_eq!(finding.to_string(), "stuck in StaleLimit.count", "{output}");
        assert!(output.stdout.contains("missed an earlier write"), "{output}");
    }
}

#[test]
fn an_idle_jvm_shows_its_deadlock_and_a_named_thread_is_checked() {
    let jvm = start_until_ready(program("Standstill").launch());
    let output = jvm.attach(&["--ignore", "retry-*"]).expect_status(0);
    let lines = ["DEADLOCK", "waits for the monitor of an Object that \"left\" holds", "behind   \"late\""];
    assert!(lines.iter().all(|line| output.stdout.contains(line)) && jvm.findings().len() == 1, "{output}");
    assert!(!jvm.attach(&["--redact", "--ignore", "retry-*"]).stdout.contains("\"left"));
    assert!(jvm.attach(&["--ignore", "*"]).stdout.contains("is spinning or blocked\n  idle"));

    jvm.attach(&["--thread", "retry-*"]).expect_status(0);
    assert_eq!(jvm.findings().last().unwrap().to_string(), "waiting in Standstill.retry");
    assert!(jvm.attach(&["--thread", "late"]).stdout.contains("DEADLOCK"));
    jvm.attach(&["--thread", "nobody"]).expect_status(2).expect_one_message(&["no thread is named \"nobody\""]);
}

#[test]
fn threads_blocked_behind_a_hang_are_named() {
    let jvm = program("BlockedBehind").launch().start_without_agent();
    let (output, _) = attach_until_hang(&jvm, &[]);
    assert!(output.stdout.contains("for the monitor of an Object that \"main\" holds"), "{output}");
}

#[test]
fn throw_frees_the_thread_and_exit_ends_the_jvm() {
    for jdk in Jdk::all() {
        let mut jvm = program("GuardedSpin").launch_on(&jdk).start_without_agent();
        let (output, _) = attach_until_hang(&jvm, &["--on-hang", "throw"]);
        assert!(output.stdout.contains("an Error was thrown in \"main\""), "{output}");
        let ending = jvm.finish().expect_status(0);
        let wanted = "finally ran\nholds the monitor: false\nmessage: hangproof: INFINITE";
        assert!(ending.stdout.starts_with(wanted), "{ending}");
    }
    let mut jvm = case("heap/WorkerWithSharedRing").launch().start_without_agent();
    attach_until_hang(&jvm, &["--on-hang", "exit", "--grace", "200ms"]);
    jvm.finish().expect_status(77);
}

#[test]
fn an_agent_that_is_already_loaded_steps_the_thread_now() {
    let jvm = program("GuardedSpin").launch().options("after=1h").start();
    let (_, finding) = attach_until_hang(&jvm, &[]);
    assert_eq!((finding.verdict(), &finding.json["recorder"]), ("infinite", &"step".into()));
    assert_eq!(jvm.process.output().stderr.matches("hangproof:").count(), 0);
}

#[test]
fn a_saved_visit_is_proved_again() {
    let (jvm, folder) = (case("library/HashMapChainAlone").launch().start_without_agent(), paths::scratch());
    attach_until_hang(&jvm, &["--save", folder.path().to_str().unwrap()]);
    let saved = paths::entries(folder.path()).into_iter().max().unwrap();
    let output = Process::run(hangproof().arg("analyze").arg(saved.join("trace.hpt"))).expect_status(77);
    assert!(output.stdout.contains("HashMap.getNode") && saved.join("finding.html").exists(), "{output}");
}

#[test]
fn the_thread_runs_on_when_the_command_dies_or_takes_too_long() {
    let jvm = case("heap/RingOfMillion").launch().start_without_agent();
    let let_go = |output: &Output| output.stdout.contains("UNKNOWN") && output.stdout.contains("hold=");
    jvm.attach_until(&["--hold", "20ms", "--thread", "main"], let_go);
    let command = Process::start(&mut jvm.attach_command(&[]));
    let maps = format!("/proc/{}/maps", jvm.process.id());
    command.wait_for("the agent", || fs::read_to_string(&maps).unwrap().contains("memfd:hangproof").then_some(()));
    command.signal(Signal::KILL);
    // A thread that was left suspended could not be held again.
    attach_until_hang(&jvm, &["--hold", "1m", "--thread", "main"]);
}

#[test]
fn without_a_pid_the_jvms_are_listed() {
    let jvm = start_until_ready(program("Standstill").launch());
    let output = Process::run(hangproof().arg("attach")).expect_status(0);
    let is_ours = |line: &&str| line.split_whitespace().next() == Some(&jvm.process.id().to_string());
    assert!(output.stdout.lines().find(is_ours).is_some_and(|line| line.ends_with(" Standstill")), "{output}");
}

#[test]
fn a_dependency_on_an_object_that_the_loop_makes_is_put_into_words() {
    let jvm = case("library/TaskResubmitsItself").launch_on(&Jdk::at_least(25)).start_without_agent();
    jvm.attach_until(&[], |output| output.stdout.contains("runWorker"));
    assert!(jvm.findings().iter().all(|it| !it.json["reason"].to_string().contains("bug")));
}
