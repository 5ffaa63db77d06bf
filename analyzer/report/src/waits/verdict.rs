//! Why a wait is proved never to end or is not, and what to do about it.

use hangproof_kernel::waits::{Ground, Kind, Waker};
use hangproof_search::waits::Origin;
use hangproof_trace::Verdict;
use hangproof_trace::wait::{Pipe, State, Waiter};

use super::WaitExplainer;
use super::cause::Cause;
use super::connections::Holders;
use super::graph::Group;
use crate::advice::{self, WORTH_WAITING_SECONDS};
use crate::finding::Finding;
use crate::names::{count, duration};

impl WaitExplainer<'_> {
    pub(super) fn explain_proof(&mut self, finding: &mut Finding, group: &Group) {
        let survey = self.survey;
        // The root's proof may rest on those of threads in other findings.
        let grounds: Vec<&Ground> = survey.waits.keys().filter_map(|&thread| survey.deadlock.ground(thread)).collect();
        let Some(ground) = survey.deadlock.ground(group.threads[0]) else { return };
        let owners = &survey.waits[&group.threads[0]].owners;
        let is_behind_loop = survey.waits[&group.threads[0]].is_behind_loop;
        let proof = match ground {
            _ if owners.iter().any(|&it| survey.deadlock.has_ended(it)) => "only its owner could let go of it",
            _ if is_behind_loop => "its owner is in an infinite loop that lets go of no lock",
            _ if group.is_cycle
                && group.threads[..group.roots].iter().all(|it| !survey.waits[it].owners.is_empty()) =>
            {
                "what each waits for has an owner, and the owners form a cycle"
            }
            Ground::Owners => "its owner never goes on",
            Ground::Stillness => "every thread waits without a time limit, or has nothing left to do",
            Ground::Reach { .. } => "no static field leads to what it waits for, and no thread that can still run",
        };
        finding.add("proof", proof.to_owned());
        let has_pool = |it: &&Ground| matches!(it, Ground::Reach { pools, .. } if !pools.is_empty());
        let has_walked =
            group.threads.iter().any(|&it| matches!(survey.deadlock.ground(it), Some(Ground::Reach { .. })));
        let has_child = *ground == Ground::Stillness
            && survey.moment.threads().iter().any(|it| matches!(it.state, State::Native(Some(_))));
        let assumptions = [
            (true, "nobody interrupts or stops these threads, or starts code from outside the JVM"),
            (has_walked, "no code that is yet to be loaded pries into a sleeping Thread"),
            (has_walked && grounds.iter().any(has_pool), "no such code resizes the pool or takes tasks from its queue"),
            (is_behind_loop, "all that the finding about that loop assumes"),
            (has_child, "no signal reaches the child process, not even from an alarm of its own"),
        ];
        finding.list_assumptions(assumptions.iter().filter(|it| it.0).map(|it| it.1));
    }

    pub(super) fn explain_doubt(&mut self, finding: &mut Finding, root: &Waiter) {
        let (survey, wait) = (self.survey, &self.survey.waits[&root.thread]);
        let keepers = survey.keepers_of(root.thread);
        let is_running =
            |thread| thread != root.thread && survey.waits.get(&thread).is_some_and(|it| it.waker == Waker::Outside);
        let live: Vec<_> = survey.waits.keys().copied().filter(|&it| is_running(it)).collect();
        let anyone = match live[..] {
            [] => survey.moment.unlisted().first().cloned().unwrap_or_else(|| "another thread may run".to_owned()),
            _ => format!("{} can still run", self.names(&live)),
        };
        let doubt = survey.doubt.as_ref().map(ToString::to_string).unwrap_or_default();
        let limit = self.seconds_left(root);
        finding.seconds_to_limit = limit;
        let reason = match &wait.waker {
            _ if wait.is_timed || limit.is_some() => {
                let end = limit.map(|seconds| format!(", which ends it in {}", duration(seconds)));
                format!("the wait has a time limit{}", end.unwrap_or_default())
            }
            _ if self.awaited_child(root.thread).is_some_and(|it| it.stuck_on.is_none()) => {
                "the child process may end".to_owned()
            }
            Waker::Outside | Waker::Dormant => {
                "the wait has no time limit, but something outside the JVM may end it".to_owned()
            }
            Waker::AnyThread => format!("it has no time limit, but any thread could wake it, and {anyone}"),
            Waker::Reachers(_) if keepers.iter().any(|it| matches!(it.origin, Origin::Static(..))) => {
                format!("it has no time limit, but any thread can reach a static field, and {anyone}")
            }
            Waker::Reachers(_)
                if keepers.iter().any(|it| matches!(it.origin, Origin::Frame(it) if is_running(it.thread))) =>
            {
                "it has no time limit, but a thread that can still run can reach what it waits for".to_owned()
            }
            Waker::Owners(owners) if owners.iter().all(|&it| is_running(it)) => {
                "it has no time limit, but the owner may go on".to_owned()
            }
            _ if !doubt.is_empty() => format!("it has no time limit, but {doubt}"),
            Waker::Owners(_) => "it has no time limit, but the owner may yet be woken".to_owned(),
            Waker::Reachers(_) => {
                format!("it has no time limit, but what it waits for is within reach of others, and {anyone}")
            }
        };
        finding.add("unproved", reason.clone());
        finding.reason = Some(reason);
    }

    /// The system shows the end of a timed wait in Java, and a socket has its own.
    fn seconds_left(&mut self, waiter: &Waiter) -> Option<f64> {
        let of_socket = |explainer: &mut Self| {
            let socket = explainer.held(waiter.thread, |class| class.extends("java/net/SocketImpl"))?;
            let limit = explainer.number(socket, "timeout").filter(|&millis| millis > 0)? as u64;
            Some(limit.saturating_sub(explainer.survey.due(explainer.check, waiter.thread)?.millis))
        };
        let is_reading = self.calls_in_jdk(waiter.thread).iter().any(|it| it.name == "timedRead");
        waiter.millis_left.or_else(|| is_reading.then(|| of_socket(self))?).map(|millis| millis as f64 / 1000.0)
    }

    pub(super) fn advice(&mut self, verdict: Verdict, root: &Waiter, holders: Option<&Holders>) -> String {
        let keeps_jvm_alive = self.survey.due(self.check, root.thread).is_some_and(|it| it.keeps_jvm_alive);
        match (verdict, self.seconds_left(root), holders) {
            (Verdict::Deadlock, ..) if keeps_jvm_alive => {
                "do not wait: the JVM never exits, since this thread keeps it alive".to_owned()
            }
            (Verdict::Deadlock, ..) => advice::on_waiting(verdict, None, false),
            _ if keeps_jvm_alive => {
                "the JVM cannot exit while this thread waits for work, and all else is done".to_owned()
            }
            (_, _, Some(&Holders { waiting: waiting @ 1.., all, .. })) if waiting == all => {
                format!(
                    "they wait for each other: {} of them hold the connections, and want one more",
                    count(all as u64)
                )
            }
            (_, Some(seconds @ ..WORTH_WAITING_SECONDS), _) => {
                format!("wait: it gives up by itself in {}", duration(seconds))
            }
            (_, _, Some(_)) => "its pool has run out of connections, so look at the threads that have them".to_owned(),
            _ => advice::on_waiting(verdict, None, false),
        }
    }

    pub(super) fn fix(&mut self, group: &Group, cause: Option<&Cause>, holders: Option<&Holders>) -> Option<String> {
        let (survey, root) = (self.survey, group.threads[0]);
        let wait = &survey.waits[&root];
        let has_kind = |kind| group.threads[..group.roots].iter().any(|it| survey.waits[it].kind == kind);
        let advice = match self.awaited_child(root).and_then(|it| it.stuck_on) {
            Some(Pipe { is_full: true, .. }) => "read the child's output and errors while it runs, or redirect them",
            Some(_) => "close the child's input, which is Process.getOutputStream()",
            None if survey.due(self.check, root).is_some_and(|it| it.keeps_jvm_alive) => {
                "shut its pool down, or make it a daemon"
            }
            None if holders.is_some_and(|it| it.waiting > 0) => {
                "use the connection that the thread has, or close it before asking for another"
            }
            None if survey.keepers_of(root).iter().any(|it| matches!(it.origin, Origin::Queue(_))) => {
                "a task must not wait for another in its own pool: give that one a pool of its own"
            }
            None if wait.kind == Kind::WriteLock && wait.owners.contains(&root) => {
                "unlock the read lock before taking the write lock"
            }
            None if wait.owners.iter().any(|&it| survey.deadlock.has_ended(it)) => "unlock it in a finally block",
            None if group.is_cycle
                && group.threads[..group.roots].iter().all(|it| survey.waits[it].kind == Kind::Initialiser) =>
            {
                "let neither class need the other while it is initialised"
            }
            None if group.is_cycle && has_kind(Kind::Initialiser) => {
                "a class's initialiser must not wait for a thread that needs the class"
            }
            None if group.is_cycle
                && group.threads[..group.roots].iter().all(|it| !survey.waits[it].owners.is_empty())
                && !has_kind(Kind::Join) =>
            {
                "take these locks in the same order everywhere"
            }
            None => {
                return cause.map(|cause| match cause.skipped {
                    "complete" => "call completeExceptionally when the task fails".to_owned(),
                    skipped => format!("call {skipped} even when the task fails, as in a finally block"),
                });
            }
        };
        Some(advice.to_owned())
    }
}
