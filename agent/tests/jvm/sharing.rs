use hangproof_trace::fact::{Body, ObjectId, Reachers};
use hangproof_trace::question::Question;

use crate::child::{Jvm, has_virtual_threads};
use crate::script::{Script, ask, id};

// Positions in the fixture's array. The first two are on the stack alone and in a `ThreadLocal`.
const IN_STATIC: usize = 2;
const WEAKLY_IN_STATIC: usize = 3;
const IN_CLASS_VALUE: usize = 4;
const ON_OTHER_STACK: usize = 5;
const FINALIZED: usize = 6;

fn hold(options: &str, company: &str) -> (Jvm, Script, Vec<ObjectId>) {
    let jvm = Jvm::start(options, &format!("Sharing {company}"));
    let mut script = jvm.connect();
    script.open_in("spin");
    let array = ask!(script, Question::Frames(2) => Frames)[0].locals[0];
    let Body::Array { first_page, .. } = script.object(array).body else { panic!("not an array") };
    (jvm, script, first_page.into_iter().map(id).collect())
}

fn shared(script: &mut Script, objects: &[ObjectId]) -> Vec<usize> {
    let reach = ask!(script, Question::Reach => Reach);
    assert!(reach.is_complete && objects.iter().all(|id| id.0 < reach.covered));
    (0..objects.len()).filter(|&index| reach.shared.contains(&objects[index])).collect()
}

#[test]
fn a_thread_on_its_own_shares_only_what_classes_reach() {
    let (_jvm, mut script, objects) = hold("pause=30s", "nobody");
    let threads = ask!(script, Question::Threads => Threads);
    assert_eq!((threads.others, threads.finalizable, threads.finalizer_may_run), (vec![], vec![], false));
    assert_eq!(shared(&mut script, &objects), [IN_STATIC, WEAKLY_IN_STATIC, IN_CLASS_VALUE]);
    let reachers = ask!(script, Question::Reachers(objects[IN_STATIC]) => Reachers);
    assert_eq!(reachers, Reachers { through_statics: true, threads: vec![] });

    // The caller's frame holds the array too, so only a cut leaves its elements to their other owners.
    let array = id(ask!(script, Question::Frames(1) => Frames)[0].locals[0]);
    let class = ask!(script, Question::Owner(script.stack.frames[0].method) => Class).id;
    let anchored = |cut_objects, cut_classes| Question::Anchored { objects: objects.clone(), cut_objects, cut_classes };
    assert_eq!(ask!(script, anchored(vec![], vec![]) => Anchored), objects);
    assert_eq!(ask!(script, anchored(vec![array], vec![]) => Anchored), [objects[IN_STATIC]]);
    assert_eq!(ask!(script, anchored(vec![array], vec![class]) => Anchored), []);
}

#[test]
fn other_threads_are_listed_with_what_they_reach_and_wait_for() {
    let (_jvm, mut script, objects) = hold("pause=30s", "crowd");
    let others = ask!(script, Question::Threads => Threads).others;
    let others: Vec<_> =
        others.iter().map(|other| (&*other.name, other.is_blocked_by_current, other.stack.depth > 0)).collect();
    assert_eq!(others, [("keeper", false, false), ("behind lock", true, true), ("behind monitor", true, true)]);
    assert_eq!(shared(&mut script, &objects), [IN_STATIC, WEAKLY_IN_STATIC, IN_CLASS_VALUE, ON_OTHER_STACK]);
    let reachers = ask!(script, Question::Reachers(objects[ON_OTHER_STACK]) => Reachers);
    assert_eq!(reachers, Reachers { through_statics: false, threads: vec!["keeper".to_owned()] });
}

#[test]
fn a_parked_thread_counts_even_if_it_is_virtual() {
    let (_jvm, mut script, objects) = hold("pause=30s", if has_virtual_threads() { "virtual" } else { "crowd" });
    let threads = ask!(script, Question::Threads => Threads);
    if has_virtual_threads() {
        assert!(threads.finalizer_may_run);
        assert_eq!(ask!(script, Question::UnlistedThreads => Reasons), ["virtual threads may be alive"]);
        assert!(ask!(script, Question::Reach => Refused).contains("another virtual thread"));
    } else {
        assert_ne!(threads.others, []);
        assert!(shared(&mut script, &objects).contains(&ON_OTHER_STACK));
    }
}

#[test]
fn an_object_with_a_finalizer_is_listed_and_shared() {
    let (_jvm, mut script, objects) = hold("pause=30s", "finalizer");
    let threads = ask!(script, Question::Threads => Threads);
    assert_eq!((threads.finalizable, threads.finalizer_may_run), (vec![objects[FINALIZED]], false));
    assert!(shared(&mut script, &objects).contains(&FINALIZED));
}

#[test]
fn a_borrowed_name_does_not_hide_a_thread_and_a_cut_walk_says_so() {
    let (_jvm, mut script, _) = hold("pause=0s", "impostor");
    assert_eq!(ask!(script, Question::Threads => Threads).others[0].name, "Attach Listener");
    assert!(!ask!(script, Question::Reach => Reach).is_complete);
}
