//! Loops beside a thread that holds an `Instrumentation`.

use std::fs;

use hangproof_tests::{Fixture, Jdk, Process, paths};

#[test]
fn a_loop_is_only_stuck_if_another_thread_can_rewrite_what_it_calls() {
    for (may_redefine, shape, verdict) in
        [(true, "calls", "stuck"), (true, "plain", "infinite"), (false, "calls", "infinite")]
    {
        let folder = paths::scratch();
        let manifest = format!("Premain-Class: RewrittenCallee\nCan-Redefine-Classes: {may_redefine}\n");
        fs::write(folder.path().join("manifest"), manifest).unwrap();
        Process::run(Jdk::preferred().tool("jar").args(["cfm", "agent.jar", "manifest"]).current_dir(&folder))
            .expect_status(0);
        let agent = format!("-javaagent:{}", folder.path().join("agent.jar").display());
        let launch = Fixture::load("tests/java/programs/RewrittenCallee.java").launch();
        let mut jvm = launch.flag(&agent).options("pause=20s").args(&[shape]).start();
        let finding = jvm.wait_for_finding(|finding| finding.place() == "RewrittenCallee.main");
        assert_eq!(finding.verdict(), verdict, "{may_redefine} {shape}: {}", finding.json);
        if verdict == "stuck" {
            jvm.wait_for_text("Java agent");
            fs::write(jvm.folder().join("go"), "").unwrap();
            jvm.finish().expect_status(0);
        }
    }
}
