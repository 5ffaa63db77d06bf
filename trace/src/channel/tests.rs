use std::fs::File;
use std::os::unix::fs::FileExt;
use std::thread;

use fastrand::Rng;

use super::*;
use crate::question::Question;
use crate::samples::random_steps;

fn within(millis: u64) -> Instant {
    Instant::now() + Duration::from_millis(millis)
}

fn pair() -> (AgentEnd, AnalyzerEnd) {
    let (agent, invitation) = AgentEnd::create().unwrap();
    (agent, AnalyzerEnd::accept(invitation).unwrap())
}

#[test]
fn messages_of_any_size_arrive_in_order() {
    let (mut agent, mut analyzer) = pair();
    let size = |round: u32| if round % 500 == 7 { 2 * ring::CAPACITY } else { 3000 };
    let peer = thread::spawn(move || {
        let mut random = Rng::with_seed(4);
        for round in 0..2000 {
            assert!(analyzer.receive().unwrap() == random_steps(&mut random, size(round)), "round {round}");
            analyzer.send(&Command::Ask(Question::Frames(round))).unwrap();
        }
    });
    let mut random = Rng::with_seed(4);
    for round in 0..2000 {
        agent.send(&random_steps(&mut random, size(round)), within(60_000)).unwrap();
        assert_eq!(agent.receive(within(60_000)).unwrap(), Command::Ask(Question::Frames(round)));
    }
    peer.join().unwrap();
}

#[test]
fn the_agent_never_waits_past_its_deadline() {
    let (mut agent, mut analyzer) = pair();
    assert!(matches!(agent.receive(within(5)), Err(ChannelError::TimedOut)));
    analyzer.send(&Command::Ask(Question::Reach)).unwrap();
    assert_eq!(agent.receive(within(5)).unwrap(), Command::Ask(Question::Reach));
    let flood = Event::Lost("x".repeat(2 * ring::CAPACITY));
    assert!(matches!(agent.send(&flood, within(5)), Err(ChannelError::TimedOut)));
}

#[test]
fn each_side_sees_the_other_end() {
    let (mut agent, analyzer) = pair();
    drop(analyzer);
    assert!(matches!(agent.receive(within(60_000)), Err(ChannelError::Closed)));
    let (mut agent, mut analyzer) = pair();
    agent.send(&Event::Publish(vec![1]), within(60_000)).unwrap();
    drop(agent);
    assert_eq!(analyzer.receive().unwrap(), Event::Publish(vec![1]));
    assert!(matches!(analyzer.receive(), Err(ChannelError::Closed)));
}

#[test]
fn scribbled_memory_is_an_error() {
    let mut random = Rng::with_seed(5);
    for _ in 0..50 {
        let (mut agent, invitation) = AgentEnd::create().unwrap();
        let memory = File::from(invitation.memory);
        assert!(memory.set_len(0).is_err());
        let noise: Vec<u8> = (0..4096).map(|_| random.u8(..)).collect();
        memory.write_all_at(&noise, 0).unwrap();
        assert!(matches!(agent.receive(within(60_000)), Err(ChannelError::Malformed)));
    }
}

#[test]
fn an_ordinary_file_is_no_channel() {
    let file = || OwnedFd::from(tempfile::tempfile().unwrap());
    let refusal = AnalyzerEnd::accept(Invitation { memory: file(), lifeline: file() });
    assert!(matches!(refusal, Err(ChannelError::NotInherited)));
}

/// The test runs a second copy of itself as an analyzer that answers once and then never looks at the channel again.
#[test]
fn a_busy_analyzer_keeps_nothing_open_and_ends_with_the_agent() {
    const ROLE: &str = "HANGPROOF_TEST_AS_ANALYZER";
    if std::env::var_os(ROLE).is_some() {
        AnalyzerEnd::inherited().unwrap().send(&Command::Ask(Question::Reach)).unwrap();
        thread::sleep(Duration::from_secs(30));
        process::exit(1);
    }
    let (mut agent, invitation) = AgentEnd::create().unwrap();
    let mut command = process::Command::new("sh");
    command.args(["-c", "exec \"$0\" a_busy_analyzer 7</dev/zero"]).arg(std::env::current_exe().unwrap()).env(ROLE, "");
    invitation.pass_to(&mut command);
    let mut analyzer = command.spawn().unwrap();
    drop(command);
    assert_eq!(agent.receive(within(60_000)).unwrap(), Command::Ask(Question::Reach));
    let inherited = std::fs::read_link(format!("/proc/{}/fd/7", analyzer.id()));
    drop(agent);
    assert!(analyzer.wait().unwrap().success());
    assert!(!inherited.is_ok_and(|path| path.ends_with("zero")));
}

#[test]
fn only_the_user_can_open_the_memory() {
    let (_agent, invitation) = AgentEnd::create().unwrap();
    assert_eq!(rustix::fs::fstat(&invitation.memory).unwrap().st_mode & 0o777, 0o600);
}
