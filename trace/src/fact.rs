//! What the agent knows about the JVM. Classes and methods are named by the JVM's identity, never by name.

use serde::{Deserialize, Serialize};

pub use crate::ids::{ClassId, MethodId, ObjectId, Place, Stack};
use crate::wait::{Holding, Stillness, Thrown, Waits};

/// The number of array elements in one answer.
pub const PAGE: u32 = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Recorder {
    Step,
    Probes,
    Ahead,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Datum {
    Null,
    Object(ObjectId),
    /// A primitive, widened as Java widens it to `long`. A `double` is its raw bits, and a `float` is its raw bits
    /// as an `int`.
    Bits(i64),
    /// A slot of a frame that the JVM would not show. It may hold anything.
    Unread,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Fact {
    /// Why the question has no answer, in words for the user.
    Refused(String),
    /// Newest first.
    Frames(Vec<FrameValues>),
    Class(Class),
    /// As in a class file: `constant_pool_count`, then the entries.
    ConstantPool(Vec<u8>),
    ClassFile(Vec<u8>),
    Code(Code),
    Statics(Statics),
    Layout(Layout),
    Object(Object),
    Page(Vec<Datum>),
    Value(Datum),
    Threads(Threads),
    Reach(Reach),
    Reachers(Reachers),
    /// Those of the objects asked about that were found anchored within `pause`.
    Anchored(Vec<ObjectId>),
    /// In place of `Class`, for one that is loaded but not yet linked. It lists no interfaces, fields or methods.
    Unprepared(Class),
    Recorder(Recorder),
    Stance(Stance),
    Pauses(Pauses),
    Classes(Vec<ClassId>),
    /// Each is a clause in words for the user.
    Reasons(Vec<String>),
    Setting(Setting),
    Clocks(Clocks),
    Position(Position),
    Waits(Waits),
    Stillness(Stillness),
    Holdings(Vec<Holding>),
    Thrown(Vec<Thrown>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Clocks {
    /// For how long the thread has run freely since the check began.
    pub free_micros: u64,
    /// The processor time that it has used in its life, if the JVM tells that.
    pub used_nanos: Option<u64>,
}

/// In bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Position {
    pub offset: u64,
    pub length: u64,
}

/// How the thread is held in this check, and what the watchdog has seen of it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Setting {
    /// Each hold lasts only a moment, and the heap is not walked.
    pub is_brief: bool,
    /// It was seen to wait or sleep.
    pub pauses: bool,
    /// It does little but sleep.
    pub is_sleeper: bool,
    /// A test or the JVM's exit waits for it, or someone has asked about it, so even a loop that is meant to be endless
    /// may be a hang.
    pub is_awaited: bool,
    /// The check was asked for, so it may be the only one, and nobody knows for how long the thread has been at it.
    pub is_by_attach: bool,
}

/// What a suspended thread was doing in its newest frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Stance {
    /// It is about to execute the instruction.
    Before,
    /// The call that it stands at has returned. The result is in one of these two registers.
    Returned { integer: Option<i64>, float: Option<i64> },
    /// The frame is native, and has not thrown so far. It may be about to.
    InNative,
    /// As `InNative`, and it had begun to sleep or to wait on a monitor.
    Asleep,
}

/// What the check has cost the program so far.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pauses {
    /// For how long the checked thread was held or stepped.
    pub thread_micros: u64,
    /// For how long all threads were stopped, in sum and at most at one time.
    pub all_micros: u64,
    pub longest_micros: u64,
}

/// Slots are untyped. A reference that the JVM knows to be live is `Null` or `Object`. Any other slot is its raw 64
/// bits: an `int` or `float` in the low half, and a `long` or `double` in the second of its two slots.
///
/// The `ahead` recorder marks every frame as compiled. It gives `Unread` for what it cannot read, so its `Null` is
/// always null, though in an interpreted frame null is `Bits(0)`. It may leave a callee's arguments on its caller's
/// operands, and lists no monitors.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FrameValues {
    pub place: Place,
    /// A compiled frame of a thread that steps shows a scalar-replaced object as null.
    pub is_compiled: bool,
    pub locals: Vec<Datum>,
    /// Oldest first.
    pub operands: Vec<Datum>,
    pub monitors: Vec<ObjectId>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Class {
    pub id: ClassId,
    /// As JVMTI gives it: `Ljava/lang/String;`, `[I` or `I`. A hidden class has a dot in it.
    pub signature: String,
    /// The `java.lang.Class` object.
    pub mirror: ObjectId,
    pub loader: Loader,
    pub modifiers: u16,
    pub superclass: Option<ClassId>,
    /// The direct ones.
    pub interfaces: Vec<ClassId>,
    pub component: Option<ClassId>,
    pub source_file: Option<String>,
    /// Declared here, static ones included.
    pub fields: Vec<Member>,
    pub methods: Vec<(MethodId, Member)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Loader {
    Boot,
    Platform,
    Other(ObjectId),
    /// The boot loader, for a class that was added to its path and is not the JDK's.
    BootPath,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Member {
    pub name: String,
    pub descriptor: String,
    pub modifiers: u16,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Code {
    pub bytes: Vec<u8>,
    pub max_locals: u16,
    /// The first offset of each line, and its number. Empty without debug information.
    pub lines: Vec<(u16, u32)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Statics {
    /// Read before the values.
    pub is_initialized: bool,
    /// One for each static field in [`Class::fields`], in that order.
    pub values: Vec<Datum>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Layout {
    /// One for each of [`Class::fields`], if it is known. A static field's offset is into the mirror.
    Fields(Vec<Option<i64>>),
    Elements {
        base: i64,
        scale: i64,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Object {
    pub id: ObjectId,
    pub class: ClassId,
    /// For a `java.lang.Class`, the class that it stands for.
    pub mirrored: Option<ClassId>,
    pub body: Body,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Body {
    /// Every instance field: the superclass's first, then those of [`Class::fields`] in order. A position is a slot.
    Fields(Vec<Datum>),
    Array {
        length: u32,
        first_page: Vec<Datum>,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Threads {
    /// The held thread's `Thread` object.
    pub current: ObjectId,
    /// The platform thread that runs it, which is `current` unless that is virtual.
    pub carrier: ObjectId,
    /// Every other live platform thread that is not known to be the JVM's or the agent's own. It is empty only if,
    /// at one instant, no such thread was alive.
    pub others: Vec<OtherThread>,
    /// Objects, dead or alive, whose `finalize` method may reach application code and has not yet returned.
    pub finalizable: Vec<ObjectId>,
    /// Whether anything else may run application code or write what it reads: a finalizer that is due or left out, a
    /// cleaning action, a virtual thread or a management notification.
    pub finalizer_may_run: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OtherThread {
    pub name: String,
    pub is_runnable: bool,
    /// Whether it waits for a monitor or a `java.util.concurrent` lock that the held thread owns.
    pub is_blocked_by_current: bool,
    /// At most a few frames, and only for a blocked thread.
    pub stack: Stack,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reach {
    /// Whether the walk ended within `pause`. If not, any object may be shared.
    pub is_complete: bool,
    /// The walk speaks for the ids below this one.
    pub covered: u32,
    pub shared: Vec<ObjectId>,
    pub pause_micros: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reachers {
    /// Whether a static field leads to it, so that every thread can reach it.
    pub through_statics: bool,
    /// The other threads that reach it from their own stacks or `Thread` objects.
    pub threads: Vec<String>,
}
