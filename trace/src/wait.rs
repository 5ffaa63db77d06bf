//! The check of waiting threads. One check covers all that are due, since they may wait for each other.
//!
//! ```text
//! agent                analyzer
//! Wait           ->
//!                <-    Ask       (any number of times)
//! Answer         ->
//!                <-    Settle
//! ```
//!
//! No thread is held. Instead [`Question::Waits`] notes where each thread sleeps, and [`Question::Unmoved`] says which
//! have not run since. What was read in between is true of those.
//!
//! [`Question::Waits`]: crate::question::Question::Waits
//! [`Question::Unmoved`]: crate::question::Question::Unmoved

use serde::{Deserialize, Serialize};

use crate::Verdict;
use crate::ids::{ClassId, ObjectId, Place, Stack};

/// Opens the check.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct WaitCheck {
    /// Of its first finding. The others count on from there.
    pub number: u32,
    pub pid: u32,
    pub java_version: u32,
    /// The longest wait comes first.
    pub due: Vec<DueThread>,
    /// Whether the program can afford a pass over its heap.
    pub may_walk: bool,
    pub elapsed_micros: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DueThread {
    /// `Thread.getId()`.
    pub id: u64,
    /// How long the watchdog has seen it wait.
    pub millis: u64,
    /// It only waits for work, but so do all threads that keep the JVM from exiting.
    pub keeps_jvm_alive: bool,
    /// Someone has asked about it, so it gets a finding even if it waits for a thread that works.
    pub is_named: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Waits {
    /// Every platform thread but the agent's, and the virtual ones that the JDK lists. A virtual thread takes the place
    /// of its carrier.
    pub threads: Vec<Waiter>,
    /// What else may come to run the application's code, each as a clause in words for the user.
    pub unlisted: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Waiter {
    pub thread: ObjectId,
    pub id: u64,
    pub name: String,
    pub is_virtual: bool,
    pub is_daemon: bool,
    pub purpose: Purpose,
    pub state: State,
    pub stack: Stack,
    /// How much of its time limit is left, if the system shows that.
    pub millis_left: Option<u64>,
}

/// What a thread's stack says that it is there for. Only `Own` is a fact: the rest is a guess, and no proof rests on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Purpose {
    /// One of the JVM's own threads, which waits for its work.
    Own,
    /// It waits for work from inside the JVM, or for its time to come.
    Idle,
    /// It waits for work from outside.
    Listening,
    Work,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum State {
    /// It runs, is about to, has been interrupted, or is in a state that is not known here.
    Running,
    Sleeping,
    Parked {
        blocker: Option<ObjectId>,
        is_timed: bool,
    },
    /// In `Object.wait`, and not yet notified.
    Waiting {
        monitor: Option<ObjectId>,
        is_timed: bool,
    },
    Entering {
        monitor: Option<ObjectId>,
        owner: Option<ObjectId>,
    },
    /// It needs a class that another thread is initialising.
    Initialising {
        class: ClassId,
        owner: ObjectId,
    },
    /// It sleeps in a native method, perhaps for the sake of a child process.
    Native(Option<Child>),
    /// It is in a loop that was proved to be infinite and to let go of no lock.
    Endless,
}

/// A child process whose end a thread waits for, or that has the other end of its pipe.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Child {
    pub pid: u32,
    pub command: String,
    /// Set if it cannot go on until this JVM reads or writes a pipe.
    pub stuck_on: Option<Pipe>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pipe {
    /// In the child.
    pub descriptor: i32,
    /// Else it is empty, and the child reads it.
    pub is_full: bool,
}

/// A heap walk from all that may still run.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct WalkPlan {
    /// Their stacks and `ThreadLocal` maps are no roots, and nothing leads from their `Thread` to what they are parked on.
    pub sleepers: Vec<ObjectId>,
    /// The second of each pair is not reached by way of the first.
    pub sealed: Vec<(ObjectId, ObjectId)>,
    /// Whether the JVM's lists of threads lead to the tasks that the sleepers were started with.
    pub lists_lead_to_tasks: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stillness {
    /// The threads of the last `Waits` that have slept in the same wait from before that answer until now.
    pub unmoved: Vec<ObjectId>,
    /// Whether a platform thread is alive that it did not list.
    pub has_newcomer: bool,
}

/// A reference in a thread's frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Holding {
    pub thread: ObjectId,
    /// The newest frame has the index 0.
    pub index: u32,
    pub place: Place,
    /// Operands count on from the locals.
    pub slot: u32,
    pub object: ObjectId,
}

/// An exception that is still on the heap.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Thrown {
    pub exception: ObjectId,
    /// The newest of its frames outside the JDK.
    pub places: Vec<Place>,
}

/// One finding, as far as the agent needs it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Settlement {
    pub verdict: Verdict,
    /// By `Thread.getId()`. The root of the waits comes first.
    pub threads: Vec<u64>,
    /// Names the root's wait in the same way in every check.
    pub key: String,
    /// It is `main`, which has parked itself for good while other threads do the work.
    pub is_by_design: bool,
    /// For the `Error` that `on-hang=throw` raises.
    pub text: String,
}
