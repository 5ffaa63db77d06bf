//! What a run takes for granted about the outside, and its notes on where that mattered.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use hangproof_trace::event::Place;
use hangproof_trace::fact::ObjectId;
use hangproof_trace::question::FileName;
use rustc_hash::FxHashSet;

use super::{Hint, Summaries, Value};
use hangproof_world::{Holder, Location};

/// A million-node ring has a million dependencies, and a few tell as much.
const NOTED_DEPENDENCIES: usize = 200;

/// A search may run under any rules that it likes. The checker takes its own from the premises.
#[derive(Clone)]
pub struct Rules {
    pub sharing: Sharing,
    /// Whether another thread can rewrite classes.
    pub has_rewriter: bool,
    /// Whether the thread is alone but for a shutdown hook of the application's.
    pub has_shutdown_hook: bool,
    /// Whether the thread goes on in compiled code that may have missed a write by another thread.
    pub may_keep_old_values: bool,
    pub freedom: Freedom,
    /// Objects that stay strongly reachable, so that no reference to one is cleared.
    pub anchored: BTreeSet<ObjectId>,
    /// The integer operations that are assumed not to wrap around.
    pub no_wrap: BTreeSet<Place>,
    /// Whether the claim is that the loop ends, which an error that it swallows could spoil.
    pub must_end: bool,
    pub summaries: Summaries,
}

/// What other application threads can reach.
#[derive(Clone)]
pub enum Sharing {
    /// None is alive.
    Nothing,
    /// Statics, these objects, and every object from the id `covered` on.
    Reached {
        shared: Rc<FxHashSet<ObjectId>>,
        covered: u32,
    },
    Everything,
}

/// Which dependencies may give any value. The others keep the value that they had at the hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Freedom {
    Frozen,
    /// The inputs that change by themselves, such as the clock.
    SelfChanging,
    /// To find out whether an exit tests it.
    One(Dependency),
    All,
}

/// Something that a run relied on, and that the thread does not control.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Dependency {
    /// It read a location that another thread can write.
    Shared(Location),
    /// It stored one of its own objects where another thread can find it.
    Published(Location),
    Input(Input, Place),
}

/// What changes from outside the Java program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Input {
    Clock,
    /// Of an object that is yet to be made.
    IdentityHash,
    Liveness,
    /// What the collector, or the JVM's threads that clean up after it, change.
    Collector,
    NativeMemory,
    /// Whether a mapped file still reaches as far as the loop reads.
    Mapping,
    Stream,
    Files,
    /// Whether a file, pipe or socket takes what is written to it.
    Device,
    /// What a fuzzer's callbacks do. No proof covers all that they could, so this is never free.
    Fuzzer,
    /// The code of an event's methods, which the flight recorder rewrites. It is never free either.
    Recording,
    /// The code of any method that is called, where another thread can rewrite it. Nor is this.
    Rewriting,
    /// Whether a member of another loader's class can be linked, after another thread has loaded more. Nor is this.
    Linking,
    /// What compiled code takes a field or an element to hold, where that may not be what the heap has.
    OldValue,
    /// A flag that a shutdown hook may set.
    StopFlag,
}

/// How a dependency was first met.
#[derive(Clone, Debug, PartialEq)]
pub struct Use {
    /// From the loop's frame to the instruction.
    pub stack: Vec<Place>,
    pub value: Value,
    /// The access was volatile or atomic, or under a lock that the iteration took.
    pub is_synchronized: bool,
}

/// What `infinite` may assume, beyond that nobody stops the thread from outside.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Assumption {
    Memory,
    Output,
    Constants,
    /// Not for `infinite`: it always comes with [`Input::Fuzzer`].
    Fuzzer,
}

#[derive(Clone, Debug, Default)]
pub struct Notes {
    pub dependencies: BTreeMap<Dependency, Use>,
    pub assumptions: BTreeSet<Assumption>,
    /// The real objects that it got from weak or soft references.
    pub referents: BTreeSet<ObjectId>,
    /// Whether any dependency, noted or not, was kept at its value.
    pub relies_on_frozen: bool,
    /// It sleeps, parks or yields.
    pub pauses: bool,
    /// It lets go of a monitor, or uses `java.util.concurrent.locks`.
    pub may_unlock: bool,
    /// It needs room on the stack.
    pub makes_calls: bool,
    pub written_files: BTreeSet<FileName>,
    /// The files, streams and mappings that an input was read from, and kept at its value.
    pub frozen_files: BTreeSet<FileName>,
    /// The real objects that it read or wrote, if there are summaries.
    pub touched: FxHashSet<ObjectId>,
    /// For the search, from one run.
    pub hints: Vec<Hint>,
    /// Likewise, what it last looked for in a text that is not known to hold it.
    pub needle: Option<Vec<u16>>,
}

impl Rules {
    /// As if nothing outside the thread ever changed.
    pub fn undisturbed() -> Rules {
        Rules {
            sharing: Sharing::Nothing,
            has_rewriter: false,
            has_shutdown_hook: false,
            may_keep_old_values: false,
            freedom: Freedom::Frozen,
            anchored: BTreeSet::new(),
            no_wrap: BTreeSet::new(),
            must_end: false,
            summaries: Summaries::default(),
        }
    }
}

impl Sharing {
    #[inline]
    pub fn is_shared(&self, holder: Holder) -> bool {
        match (self, holder) {
            (Sharing::Nothing, _) => false,
            (Sharing::Reached { shared, covered }, Holder::Object(id)) => id.0 >= *covered || shared.contains(&id),
            _ => true,
        }
    }

    /// Whether all that the object leads to is shared too. One that came after the walk may lead to private objects.
    pub(super) fn covers_all_behind(&self, id: ObjectId) -> bool {
        match self {
            Sharing::Nothing => false,
            Sharing::Reached { shared, .. } => shared.contains(&id),
            Sharing::Everything => true,
        }
    }
}

impl Input {
    /// Whether it may well differ from one call to the next, so that "unless it changes" would say nothing.
    pub fn changes_by_itself(self) -> bool {
        matches!(self, Input::Clock | Input::IdentityHash | Input::NativeMemory | Input::Files)
    }
}

impl Dependency {
    pub fn changes_by_itself(self) -> bool {
        matches!(self, Dependency::Input(input, _) if input.changes_by_itself())
    }
}

impl Freedom {
    pub fn frees(self, dependency: Dependency) -> bool {
        match self {
            Freedom::Frozen => false,
            Freedom::SelfChanging => dependency.changes_by_itself(),
            Freedom::One(freed) => freed == dependency,
            Freedom::All => !matches!(
                dependency,
                Dependency::Input(Input::Fuzzer | Input::Recording | Input::Rewriting | Input::Linking, _)
            ),
        }
    }
}

impl Notes {
    pub fn merge(&mut self, other: Notes) {
        for (dependency, first_use) in other.dependencies {
            if self.wants(dependency, first_use.is_synchronized) {
                self.dependencies.insert(dependency, first_use);
            }
        }
        self.assumptions.extend(other.assumptions);
        self.referents.extend(other.referents);
        self.relies_on_frozen |= other.relies_on_frozen;
        self.written_files.extend(other.written_files);
        self.frozen_files.extend(other.frozen_files);
        self.touched.extend(other.touched);
        self.pauses |= other.pauses;
        self.may_unlock |= other.may_unlock;
        self.makes_calls |= other.makes_calls;
    }

    /// Past the limit, only what could change the verdict is of interest.
    pub(super) fn wants(&self, dependency: Dependency, is_synchronized: bool) -> bool {
        let limit = match dependency {
            Dependency::Shared(_) if is_synchronized => 2 * NOTED_DEPENDENCIES,
            Dependency::Shared(_) => NOTED_DEPENDENCIES,
            Dependency::Published(_) => 3 * NOTED_DEPENDENCIES,
            Dependency::Input(..) => usize::MAX,
        };
        self.dependencies.len() < limit && !self.dependencies.contains_key(&dependency)
    }
}
