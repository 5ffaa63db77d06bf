use hangproof_trace::Verdict;
use hangproof_trace::event::{Place, Resume, Stop};
use hangproof_trace::fact::{Datum, Fact};
use hangproof_trace::question::Question;

use crate::child::{Jvm, has_virtual_threads};
use crate::script::{Script, ask, id, steps};

/// The offsets of one turn of `Loops.search`. HotSpot runs each `aload_0 getfield` as one step.
const SEARCH_TURN: [u16; 7] = [0, 4, 5, 6, 7, 10, 14];
const MAGIC: i64 = 0x1234_5678_9abc;

fn check_search(script: &mut Script) {
    let stop = script.run_to("search", 0);
    let recording = script.resume(Resume { stop: Some(Stop { arrivals: 3, ..stop }), ..steps(u64::MAX) });
    let mut seen = recording.steps();
    seen.retain(|(_, pc)| SEARCH_TURN.contains(pc));
    assert_eq!(seen, SEARCH_TURN.map(|pc| (stop.depth, pc)).repeat(3));

    let frames = ask!(script, Question::Frames(u32::MAX) => Frames);
    assert_eq!(frames.iter().map(|frame| frame.place).collect::<Vec<_>>(), script.stack.frames);
    assert_eq!((frames[0].locals[2], frames[0].operands.len()), (Datum::Bits(MAGIC), 0));
    script.run_to("search", 6);
    let operands = ask!(script, Question::Frames(1) => Frames).remove(0).operands;
    assert_eq!((operands.len(), operands[3]), (4, Datum::Bits(MAGIC)));
}

#[test]
fn a_compiled_loop_is_held_stepped_and_read() {
    let jvm = Jvm::start("", "Loops ring");
    let mut script = jvm.connect();
    let check = script.open_in("search");
    assert_eq!((&*check.thread_name, check.steady_depth, check.is_virtual), ("main", 2, false));
    check_search(&mut script);
    assert_eq!(script.resume(steps(100_000)).steps().len(), 100_000);
    let timed = script.resume(Resume { max_millis: 20, ..steps(u64::MAX) });
    assert_eq!((timed.steps().is_empty(), timed.lost), (false, None));
}

#[test]
fn a_virtual_thread_is_stepped_where_the_jdk_has_them() {
    let is_virtual = has_virtual_threads();
    let jvm = Jvm::start("", if is_virtual { "Loops virtual" } else { "Loops ring" });
    let mut script = jvm.connect();
    assert_eq!(script.open_in("search").is_virtual, is_virtual);
    check_search(&mut script);
    let node = id(ask!(script, Question::Frames(1) => Frames)[0].locals[0]);
    let threads = ask!(script, Question::Threads => Threads);
    assert_eq!((threads.current != threads.carrier, threads.finalizer_may_run), (is_virtual, is_virtual));
    let reach = ask!(script, Question::Reach => Reach);
    assert!(!reach.shared.contains(&node) && reach.shared.contains(&threads.current));
}

#[test]
fn a_goto_to_itself_gives_steps_in_every_check() {
    check_goto_to_itself("Loops empty");
    check_goto_to_itself("-Xint Loops empty");
}

fn check_goto_to_itself(arguments: &str) {
    let jvm = Jvm::start("", arguments);
    let mut script = jvm.connect();
    for _ in 0..2 {
        script.open_in("empty");
        assert_eq!(script.resume(steps(3)).steps(), [(2, 0); 3]);
        assert_eq!(ask!(script, Question::Frames(1) => Frames).len(), 1);
        assert_eq!(script.resume(steps(3)).steps(), [(2, 0); 3]);
        script.conclude(Verdict::Infinite, "loop");
        script.publish(false);
    }
}

#[test]
fn depths_are_right_through_recursion_and_exceptions() {
    let jvm = Jvm::start("", "Loops recursive");
    let mut script = jvm.connect();
    script.open_in("recursive");
    let stop = script.run_to("recursive", 0);
    let turn = script.resume(Resume { stop: Some(stop), ..steps(u64::MAX) });
    let mut frames: Vec<_> = turn.runs.iter().map(|run| (script.name(run.method), run.depth)).collect();
    frames.retain(|(name, _)| ["recursive", "descend", "divide"].contains(&&**name));
    frames.dedup();
    assert_eq!(
        frames.iter().map(|&(_, depth)| depth).collect::<Vec<_>>(),
        [2, 3, 4, 5, 6, 5, 4, 3, 2, 3, 4, 5, 4, 3, 2]
    );

    for _ in 0..60 {
        let before = (script.stack.depth, script.stack.frames[0].pc);
        assert_eq!(script.resume(steps(1)).steps()[0], before);
        assert_eq!(ask!(script, Question::Frames(1) => Frames)[0].place, script.stack.frames[0]);
    }
}

#[test]
fn peeks_show_hidden_frames_and_native_results() {
    const DYNAMIC_CALL: u16 = 5;
    const NATIVE_CALL: u16 = 15;
    let jvm = Jvm::start("", "Loops calls");
    let mut script = jvm.connect();
    script.open_in("calls");
    let stop = script.run_to("calls", 4);
    let cell = ask!(script, Question::Frames(1) => Frames)[0].locals[0];
    let watches = [DYNAMIC_CALL, NATIVE_CALL].map(|pc| Place { pc, ..stop.place }).to_vec();
    let stop = Some(Stop { arrivals: 3, ..stop });
    let recording = script.resume(Resume { stop, watches, peeks_per_watch: 2, ..steps(u64::MAX) });
    let watched: Vec<_> = recording.peeks.iter().map(|peek| peek.watch.pc).collect();
    assert_eq!(watched, [DYNAMIC_CALL, NATIVE_CALL].repeat(2));

    let linker = &recording.peeks[0].frame;
    assert_eq!((script.name(linker.place.method), linker.locals[0]), ("linkToTargetMethod".to_owned(), cell));
    assert!(ask!(script, Question::Reach => Reach).shared.contains(&id(linker.locals[1])));
    let Some(&Datum::Bits(result)) = recording.peeks[1].frame.operands.last() else { panic!("no result") };
    assert_eq!(ask!(script, Question::IdentityHash(id(cell)) => Value), Datum::Bits((result as i32).into()));

    let applied = recording.runs.iter().find(|run| script.name(run.method) == "applyAsInt").unwrap();
    let lambda = ask!(script, Question::Owner(applied.method) => Class);
    let own_name = lambda.signature[1..lambda.signature.len() - 1].replace('.', "+");
    let pool = ask!(script, Question::ConstantPool(lambda.id) => ConstantPool);
    assert!(pool.windows(own_name.len()).any(|bytes| bytes == own_name.as_bytes()));
    assert_eq!(ask!(script, Question::Resolve { from: Some(lambda.id), name: own_name } => Class), lambda);
    assert!(matches!(script.ask(Question::ClassFile(lambda.id))[..], [Fact::Refused(_)]));

    script.run_to("calls", NATIVE_CALL);
    assert!(ask!(script, Question::Frames(1) => Refused).contains("arguments"));
}

#[test]
fn a_thread_that_blocks_is_lost() {
    let mut jvm = Jvm::start("", "Loops untilBlocked");
    let mut script = jvm.connect();
    script.open_in("untilInput");
    let method = script.stack.frames[0].method;
    jvm.send_input();
    let reason =
        std::iter::repeat_with(|| script.resume(Resume { max_millis: 50, ..steps(u64::MAX) }).lost).flatten().next();
    assert_eq!(reason.unwrap(), "the thread blocked");
    assert_eq!(script.name(method), "untilInput");
    assert_eq!(ask!(script, Question::Reach => Refused), "the thread is not held");
    assert!(script.resume(steps(1)).lost.is_some());
}
