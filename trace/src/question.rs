//! What the analyzer may ask while a thread is held. No answer runs application code or initialises a class.

use serde::{Deserialize, Serialize};

use crate::fact::{ClassId, MethodId, ObjectId};
use crate::wait::WalkPlan;

/// Each is answered by the [`Fact`](crate::fact::Fact) of the same name, unless it says otherwise, or by
/// `Fact::Refused`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Question {
    /// The values in this many of the held thread's newest frames, hidden and reflection frames included.
    Frames(u32),
    /// Answered by the `Class` that declares the method.
    Owner(MethodId),
    Class(ClassId),
    /// The class that this name is sure to stand for in `from`'s constant pool, with no application code run and no
    /// `LinkageError` from a loader or a module. Nothing is loaded. The name is internal (`java/lang/String`), never an
    /// array's. With no `from`, the boot loader is meant. Answered by `Class`.
    Resolve {
        from: Option<ClassId>,
        name: String,
    },
    /// The array class with this component. Answered by `Class`.
    ArrayOf(ClassId),
    ConstantPool(ClassId),
    /// The whole class file, for what JVMTI does not give: exception tables, bootstrap methods and annotations.
    ClassFile(ClassId),
    Code(MethodId),
    Statics(ClassId),
    /// Where `Unsafe` finds the fields that the class declares, or its elements.
    Layout(ClassId),
    /// Answered by an `Object` for each that still exists.
    Objects(Vec<ObjectId>),
    /// Follows one reference field from `start` (see [`Body::Fields`](crate::fact::Body) for `slot`). Answered by an
    /// `Object` for `start` and for each object after it, until `count` are given, or the next is null, is of another
    /// class, or had an id before this question.
    Chain {
        start: ObjectId,
        slot: u32,
        count: u32,
    },
    /// Up to [`PAGE`](crate::fact::PAGE) elements, from `page * PAGE`.
    Page {
        array: ObjectId,
        page: u32,
    },
    /// Refused. Only a trace of format 1 answers it, by `Value`: the interned string with these UTF-16 units.
    Intern(Vec<u16>),
    /// Answered by `Value`.
    IdentityHash(ObjectId),
    /// Calls a static method of `Math` or `StrictMath` that takes one or two doubles, given as bits, and returns a
    /// double, or one of the two clocks of `System`. Answered by `Value`.
    Evaluate {
        method: MethodId,
        arguments: Vec<i64>,
    },
    Threads,
    /// Which of the objects that have an id can be reached other than from the held thread's stack and its
    /// `ThreadLocal` maps. Weak references count. It is refused if something may hold a reference that the JVM does
    /// not show.
    Reach,
    /// Who can reach this object. It is for explanations, so the answer may leave threads out.
    Reachers(ObjectId),
    /// Which of `objects` the collector cannot free: those strongly reachable without passing through the held
    /// thread's newest frame, any `Reference`, the fields or elements of `cut_objects`, or the statics of `cut_classes`.
    Anchored {
        objects: Vec<ObjectId>,
        cut_objects: Vec<ObjectId>,
        cut_classes: Vec<ClassId>,
    },
    /// Which recorder has recorded the method in this check. If both probes and steps have, it is the probes.
    Recorder(MethodId),
    /// Only for the `ahead` recorder.
    Stance,
    Pauses,
    /// The loaded classes that the JVM has made for this class's lambdas. Answered by `Classes`.
    Lambdas(ClassId),
    /// Whether a read from this file descriptor would report the end of input. Answered by `Value`, with 0 or 1.
    IsAtEnd(i32),
    /// Whether a write to this file descriptor would succeed now. Answered by `Value`, with 0, 1 or `Unread`.
    AcceptsWrites(i32),
    /// The string at this index of the class's pool, or null if the JVM has not resolved it. Answered by `Value`.
    Literal {
        class: ClassId,
        index: u16,
    },
    /// A resolved literal with these UTF-16 units in one of the check's classes, or null. Answered by `Value`.
    FindLiteral(Vec<u16>),
    /// A new string, which is kept alive until the check ends. Answered by `Value`.
    NewString(Vec<u16>),
    /// How many loaded classes have this internal name. Answered by `Value`.
    CountLoaded(String),
    /// Whether writing to the first file can change what is read from the second. Answered by `Value`, with 0 or 1.
    Feeds(FileName, FileName),
    /// Whether this address is in memory that no file stands behind. Answered by `Value`, with 0 or 1.
    IsAllocated(u64),
    /// Who may run besides the threads that the last `Threads` listed. Answered by `Reasons`.
    UnlistedThreads,
    /// Why the last `Reach` counted objects as shared that it saw no reference to. Answered by `Reasons`.
    UnseenSharing,
    /// Whether application code has the means to rewrite a loaded class. Answered by `Value`, with 0 or 1.
    MayRewrite,
    /// Whether the thread stands in compiled code that may have missed a write by another thread. Answered by `Value`,
    /// with 0 or 1.
    MayKeepOldValues,
    /// Whether the application has added a shutdown hook of its own. Answered by `Value`, with 0 or 1.
    HasShutdownHook,
    /// Whether a write to this file descriptor may wait for a reader. Answered by `Value`, with 0 or 1.
    MayBlock(i32),
    Setting,
    /// Whether a class that the check has looked at has been redefined since. Answered by `Value`, with 0 or 1.
    WasRedefined,
    /// As `Frames`, for evidence and not for a proof: whatever cannot be read is `Unread`. Answered by `Frames`.
    Glimpse(u32),
    Clocks,
    /// Refused unless the descriptor is that of a regular file.
    Position(i32),
    /// The milliseconds that a brief check may take, if someone is waiting for it. Answered by `Value`.
    Allowance,
    /// Whether a collection holds only this. Answered by `Value`, with 0 or 1, and refused unless it is well-formed.
    Holds(Contents),
    /// Whether this path leads to nothing, not even to a link. Answered by `Value`, with 0 or 1.
    IsMissing(String),
    /// Whether following one reference field leads back to `start`, through objects of its class and none of
    /// `outsiders`. Answered by `Value`, with 0 or 1.
    IsRing {
        start: ObjectId,
        slot: u32,
        outsiders: Vec<ObjectId>,
    },
    /// This and the next seven belong to a check of waits.
    Waits,
    /// Answered by `Stillness`.
    Unmoved,
    /// Which of the objects that have an id can be reached. It is refused as `Reach` is, and while a thread is in the
    /// middle of waking another. Answered by `Reach`.
    ReachOfLive(WalkPlan),
    /// Whether the thread has been started and has ended. Answered by `Value`, with 0 or 1.
    HasEnded(ObjectId),
    /// The first loaded class of the application's that has one of these names in its pool, other than for calls whose
    /// result it drops. Answered by `Classes`.
    Naming(Vec<String>),
    /// The references in these threads' frames. It stops every thread, as a thread dump does.
    Holdings(Vec<ObjectId>),
    /// The frame with this index of a sleeping thread, without its references. Answered by `Frames`.
    Numbers(ObjectId, u32),
    /// Some of the exceptions on the heap, garbage included, that were thrown through the application's code.
    Thrown,
    /// The files from which the loaded classes came whose internal names start so. Answered by `Reasons`.
    Origins(String),
    /// Whether a loaded class of the application's extends `ClassLoader`. Answered by `Value`, with 0 or 1.
    HasOwnLoader,
    /// As `Holds`, for the values of a map.
    HoldsValues(Contents),
    /// The file that the loader of `from` would take for a class that is not yet linked. Answered by `ClassFile`.
    ClassOnPath {
        from: ClassId,
        name: String,
    },
    /// The eight bytes at this address outside the heap. Answered by `Value`.
    NativeWord(u64),
}

/// Of one of the lists, queues and maps that can have a summary.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Contents {
    pub collection: ObjectId,
    /// For a queue that keeps no count, the most that it may be.
    pub size: u32,
    /// The elements of an `ArrayList` before this index may be anything.
    pub from: u32,
    /// Each element, or of a map each key, is one of these.
    pub elements: Vec<Element>,
    /// Unless this is 0, some element is one of so many of the first.
    pub lasting: u32,
    /// None of these is one of its arrays or nodes.
    pub outsiders: Vec<ObjectId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Element {
    Null,
    Object(ObjectId),
    /// Any object of just this class.
    Instance(ClassId),
    Anything,
}

/// A file, pipe, socket or device of the JVM's process.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum FileName {
    Descriptor(i32),
    /// As a `java.io.File` has it.
    Path(String),
    /// Whatever is mapped at this address.
    Mapping(u64),
}

impl Question {
    /// The answer to such a question may change as the thread reads and writes.
    pub fn is_about_a_file(&self) -> bool {
        use Question::*;
        matches!(self, IsAtEnd(_) | AcceptsWrites(_) | MayBlock(_) | Feeds(..) | IsAllocated(_) | Position(_))
            || matches!(self, IsMissing(_))
    }

    /// Such a question is also answered while the thread runs. The answer is then newer than the hold.
    pub fn reads_what_moves(&self) -> bool {
        use Question::*;
        matches!(self, Statics(_) | Objects(_) | Chain { .. } | Page { .. } | IsAtEnd(_) | IsMissing(_) | NativeWord(_))
    }

    /// Such a question goes through a whole structure or outside the heap, and is as old as the values that were read with it.
    pub fn is_census(&self) -> bool {
        matches!(
            self,
            Question::Holds(_) | Question::HoldsValues(_) | Question::IsRing { .. } | Question::NativeWord(_)
        )
    }

    /// In a check of waits, a proof rests on whether a value was read before or after such a question.
    pub fn divides_time(&self) -> bool {
        matches!(self, Question::Waits | Question::Unmoved | Question::ReachOfLive(_) | Question::HasEnded(_))
    }

    /// Whether the answer may be another once the thread has moved on.
    pub fn is_about_one_hold(&self) -> bool {
        use Question::*;
        let is_about_values = matches!(self, Frames(_) | Stance | Statics(_) | Objects(_) | Chain { .. } | Page { .. });
        is_about_values
            || matches!(self, MayKeepOldValues | Glimpse(_) | Naming(_) | Holdings(_) | Numbers(..) | Thrown)
            || self.is_census()
            || matches!(self, Threads | Reach | Reachers(_) | Anchored { .. } | UnlistedThreads | UnseenSharing)
    }
}
