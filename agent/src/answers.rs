//! Answers the analyzer's questions, on the agent's thread, and gives the JVM's things their ids for one check.

mod anchors;
mod census;
mod class_path;
mod classes;
mod cleanup;
mod company;
mod descriptors;
mod files;
mod heap;
mod holdings;
mod management;
mod naming;
mod objects;
mod origins;
mod reach;
mod reachers;
mod registry;
mod resolution;
mod rewriting;
mod strings;
mod threads;
mod thrown;
mod waits;

use std::rc::Rc;
use std::time::Duration;

use hangproof_trace::fact::{ClassId, Datum, Fact, FrameValues, MethodId};
use hangproof_trace::question::Question;
use rustc_hash::FxHashMap;

use crate::hold::Hold;
use crate::jdk::Jdk;
use crate::jdk::frames::{LiveFrame, Slot};
use crate::jdk::pools::Pools;
use crate::jdk::structs::Vm;
use crate::jvm::{Argument, Env, Global, Inspector, Object, Result};
pub use registry::Registry;
pub use waits::set_endless;

pub struct Answerer<'t> {
    /// Whether the present hold is a [look](hangproof_trace::event::Command::Look).
    pub is_looking: bool,
    env: Env<'t>,
    jdk: &'t Jdk,
    inspector: &'t Inspector,
    thread: &'t Object,
    pause: Duration,
    /// See [`Answerer::time_for_frames`].
    frame_time: Option<Option<Duration>>,
    pub registry: Registry<'t>,
    namespaces: classes::Namespaces,
    resolution: resolution::Resolution,
    literals: strings::Literals,
    pools: Option<Rc<Pools<'t>>>,
    /// Literals, and what the thread's call sites were seen to be linked to. As global references, they are
    /// alive and shared until the check ends.
    pinned: Vec<Global>,
    /// By host, since the last hold began. Each entry takes a look at every loaded class.
    lambda_classes: FxHashMap<ClassId, Vec<ClassId>>,
    /// What stands behind the last answers about threads and about reach, for explanations.
    unlisted_threads: Vec<String>,
    unseen_sharing: Vec<String>,
    /// Whether another thread is known to have run the application's code.
    had_company: bool,
    sleepers: waits::Sleepers,
}

impl<'t> Answerer<'t> {
    pub fn new(
        env: Env<'t>,
        jdk: &'t Jdk,
        inspector: &'t Inspector,
        thread: &'t Object,
        pause: Duration,
    ) -> Answerer<'t> {
        let registry = Registry::new(env, jdk, inspector);
        Answerer {
            is_looking: false,
            env,
            jdk,
            inspector,
            thread,
            pause,
            frame_time: None,
            registry,
            namespaces: Default::default(),
            resolution: Default::default(),
            literals: Default::default(),
            pools: None,
            pinned: Vec::new(),
            lambda_classes: FxHashMap::default(),
            unlisted_threads: Vec::new(),
            unseen_sharing: Vec::new(),
            had_company: false,
            sleepers: Default::default(),
        }
    }

    /// The thread has run, and may have linked more call sites.
    pub fn note_hold(&mut self) {
        self.lambda_classes.clear();
    }

    /// `is_released` says that the analyzer will know the answer to be newer than the hold.
    pub fn answer(&mut self, question: Question, hold: &dyn Hold, is_released: bool) -> Vec<Fact> {
        let may_be_late = is_released
            && (question.reads_what_moves() || matches!(question, Question::Threads | Question::UnlistedThreads));
        let needs_hold = question.is_about_one_hold() && !may_be_late;
        let ensure_held = || if needs_hold { hold.ensure_held() } else { Ok(()) };
        // The thread may also be let go while the answer is found.
        let facts = ensure_held().and_then(|()| self.try_answer(question, hold));
        facts.and_then(|facts| ensure_held().map(|()| facts)).unwrap_or_else(|failure| vec![Fact::Refused(failure.0)])
    }

    fn try_answer(&mut self, question: Question, hold: &dyn Hold) -> Result<Vec<Fact>> {
        let env = self.env;
        let fact = match question {
            Question::Frames(count) => Fact::Frames(self.frames(count, hold)?),
            Question::Glimpse(count) => Fact::Frames(self.glimpse(count, hold)?),
            Question::Position(descriptor) => {
                Fact::Position(descriptors::position(descriptor).ok_or("it is no regular file")?)
            }
            Question::Owner(method) => self.describe(&*env.declaring_class(self.registry.method(method)?)?)?,
            Question::Class(class) => self.describe(&self.registry.class(class)?.mirror)?,
            Question::Resolve { from, name } => self.resolve(from, &name)?,
            Question::ArrayOf(component) => self.array_of(component)?,
            Question::ConstantPool(class) => {
                Fact::ConstantPool(env.constant_pool(&self.registry.class(class)?.mirror)?)
            }
            Question::ClassFile(class) => Fact::ClassFile(self.class_file(class)?),
            Question::Code(method) => Fact::Code(self.code(method)?),
            Question::Statics(class) => Fact::Statics(self.statics(class)?),
            Question::Layout(class) => Fact::Layout(self.layout(class)?),
            Question::Objects(objects) => return self.objects(&objects),
            Question::Chain { start, slot, count } => return self.chain(start, slot, count),
            Question::Page { array, page } => Fact::Page(self.page(array, page)?),
            Question::Intern(_) => return Err("a check must not intern a string".into()),
            Question::Literal { class, index } => Fact::Value(self.literal(class, index)?),
            Question::FindLiteral(units) => Fact::Value(self.find_literal(&units)?),
            Question::NewString(units) => Fact::Value(self.new_string(&units)?),
            Question::CountLoaded(name) => Fact::Value(Datum::Bits(self.count_loaded(&name)?)),
            Question::IdentityHash(object) => {
                Fact::Value(Datum::Bits(env.identity_hash(&*self.registry.live_object(object)?)?.into()))
            }
            Question::Evaluate { method, arguments } => Fact::Value(self.evaluate(method, &arguments)?),
            Question::Threads => {
                // A brief check asks this while the thread still runs.
                if self.inspector.suspends() {
                    self.time_for_frames()?;
                }
                Fact::Threads(self.threads(hold)?)
            }
            Question::Reach => Fact::Reach(self.reach(hold, None)?),
            Question::ReachOfLive(plan) => Fact::Reach(self.reach(hold, Some(&plan))?),
            Question::Waits => Fact::Waits(self.waits()?),
            Question::Unmoved => Fact::Stillness(self.unmoved()?),
            Question::HasEnded(thread) => Fact::Value(Datum::Bits(self.has_ended(thread)?.into())),
            Question::Naming(names) => Fact::Classes(self.class_naming(&names)?.into_iter().collect()),
            Question::Holdings(threads) => Fact::Holdings(self.holdings(&threads)?),
            Question::Numbers(thread, index) => Fact::Frames(vec![self.numbers(thread, index)?]),
            Question::Thrown => Fact::Thrown(self.thrown()?),
            Question::Reachers(object) => Fact::Reachers(self.reachers(object)?),
            Question::Anchored { objects, cut_objects, cut_classes } => {
                Fact::Anchored(self.anchored(&objects, &cut_objects, &cut_classes)?)
            }
            Question::Recorder(method) => {
                Fact::Recorder(hold.recorder(hold.have_probes_recorded(self.registry.method(method)?)))
            }
            Question::Stance => Fact::Stance(hold.stance()?),
            Question::AcceptsWrites(descriptor) => {
                Fact::Value(descriptors::accepts_writes(descriptor).map_or(Datum::Unread, |it| Datum::Bits(it.into())))
            }
            Question::Lambdas(host) => Fact::Classes(self.cached_lambdas(host)?),
            Question::Feeds(written, source) => Fact::Value(Datum::Bits(files::feeds(&written, &source).into())),
            Question::IsAllocated(address) => Fact::Value(Datum::Bits(files::is_allocated(address).into())),
            Question::IsMissing(path) => Fact::Value(Datum::Bits(files::is_missing(&path).into())),
            Question::ClassOnPath { from, name } => Fact::ClassFile(self.class_on_path(from, &name)?),
            Question::NativeWord(address) => Fact::Value(Datum::Bits(Vm::open()?.word(address)? as i64)),
            Question::Origins(prefix) => Fact::Reasons(self.origins(&prefix)?),
            Question::HasOwnLoader => Fact::Value(Datum::Bits(self.has_own_loader()?.into())),
            Question::Holds(contents) => Fact::Value(Datum::Bits(self.holds(&contents, "key", hold)?.into())),
            Question::HoldsValues(contents) => Fact::Value(Datum::Bits(self.holds(&contents, "value", hold)?.into())),
            Question::IsRing { start, slot, outsiders } => {
                Fact::Value(Datum::Bits(self.is_ring(start, slot, &outsiders, hold)?.into()))
            }
            Question::IsAtEnd(descriptor) => {
                let is_at_end = descriptors::is_at_end(descriptor).ok_or("it reads a file of unknown length")?;
                if is_at_end && hold.may_be_taking_input() {
                    return Err("it is in a read that may have taken the last of its input".into());
                }
                Fact::Value(Datum::Bits(is_at_end.into()))
            }
            Question::UnlistedThreads => Fact::Reasons(self.unlisted_threads.clone()),
            Question::UnseenSharing => Fact::Reasons(self.unseen_sharing.clone()),
            Question::MayRewrite => Fact::Value(Datum::Bits(self.may_rewrite().unwrap_or(true).into())),
            Question::WasRedefined => Fact::Value(Datum::Bits(self.registry.redefined_class().is_some().into())),
            Question::HasShutdownHook => Fact::Value(Datum::Bits(self.has_shutdown_hook().unwrap_or(true).into())),
            Question::MayBlock(descriptor) => Fact::Value(Datum::Bits(descriptors::may_block(descriptor).into())),
            Question::MayKeepOldValues => {
                let may_keep = hold.may_keep_values() && self.has_had_company(hold).unwrap_or(true);
                Fact::Value(Datum::Bits(may_keep.into()))
            }
            Question::Pauses | Question::Setting | Question::Clocks | Question::Allowance => {
                return Err("only the check knows that".into());
            }
        };
        Ok(vec![fact])
    }

    fn frames(&mut self, count: u32, hold: &dyn Hold) -> Result<Vec<FrameValues>> {
        if self.inspector.suspends() && self.time_for_frames()?.is_none() {
            return Err(
                "the JVM has so many frames that to read this thread's would stop it for longer than `pause`".into()
            );
        }
        hold.frames(count)?.into_iter().map(|frame| self.frame_values(frame)).collect()
    }

    /// The references of a suspended thread cost a stop of all others. They are left out of a look, and once `pause`
    /// is used up.
    fn glimpse(&mut self, count: u32, hold: &dyn Hold) -> Result<Vec<FrameValues>> {
        let time_left = self.pause.saturating_sub(Duration::from_micros(self.inspector.stops()[0]));
        let may_stop = self.inspector.suspends()
            && !self.is_looking
            && self.time_for_frames()?.is_some_and(|time| time <= time_left);
        hold.glimpse(count, may_stop)?.into_iter().map(|frame| self.frame_values(frame)).collect()
    }

    /// A peek can show a method handle that only a call site holds. No heap walk finds that reference, though every
    /// thread that runs the call site can follow it. So it is with the newest operand, which may be a dynamic constant.
    pub fn peeked_values(&mut self, frame: LiveFrame) -> Result<FrameValues> {
        if let Some(Slot::Object(object)) = frame.operands.last() {
            self.pinned.push(self.env.global(object)?);
        }
        for slot in frame.locals.iter().chain(&frame.operands) {
            if let Slot::Object(object) = slot
                && self.jdk.linkage_classes.iter().any(|class| self.env.is_instance(object, class))
            {
                self.pinned.push(self.env.global(object)?);
            }
        }
        self.frame_values(frame)
    }

    fn frame_values(&mut self, mut frame: LiveFrame) -> Result<FrameValues> {
        let counters = self.registry.probed(frame.frame.method).map_or(0, |code| code.counters);
        frame.locals.truncate(frame.locals.len().saturating_sub(counters.into()));
        let place = self.registry.place(frame.frame);
        let mut data = |slots: Vec<Slot>| -> Result<Vec<Datum>> {
            let convert = |slot| match slot {
                Slot::Null => Ok(Datum::Null),
                Slot::Object(object) => self.registry.object_id(&object).map(Datum::Object),
                Slot::Bits(bits) => Ok(Datum::Bits(bits)),
                Slot::Unread => Ok(Datum::Unread),
            };
            slots.into_iter().map(convert).collect()
        };
        let (locals, operands, monitors) = (data(frame.locals)?, data(frame.operands)?, data(frame.monitors)?);
        let monitors =
            monitors.into_iter().filter_map(|datum| if let Datum::Object(id) = datum { Some(id) } else { None });
        Ok(FrameValues { place, is_compiled: frame.is_compiled, locals, operands, monitors: monitors.collect() })
    }

    fn cached_lambdas(&mut self, host: ClassId) -> Result<Vec<ClassId>> {
        if !self.lambda_classes.contains_key(&host) {
            let classes = self.lambdas(host)?;
            self.lambda_classes.insert(host, classes);
        }
        Ok(self.lambda_classes[&host].clone())
    }

    fn array_of(&mut self, component: ClassId) -> Result<Fact> {
        let component = self.registry.class(component)?;
        let arguments = [Argument::Object(&component.mirror), Argument::Int(0)];
        let array = self.env.call_for_object(&self.jdk.new_array, &arguments)?;
        self.describe(&self.env.class_of(&array))
    }

    fn pools(&mut self) -> Result<Rc<Pools<'t>>> {
        match &mut self.pools {
            Some(pools) => Ok(pools.clone()),
            none => Ok(none.insert(Rc::new(Pools::open(self.env, self.jdk)?)).clone()),
        }
    }

    fn evaluate(&self, id: MethodId, arguments: &[i64]) -> Result<Datum> {
        const PUBLIC_STATIC: u16 = 0x0009;
        let (env, method) = (self.env, self.registry.method(id)?);
        let (class, member) = (env.declaring_class(method)?, env.describe_method(method)?);
        let class_name = env.class_name(&class)?;
        let is_pure = matches!(&*class_name, "java.lang.Math" | "java.lang.StrictMath")
            && member.modifiers & PUBLIC_STATIC == PUBLIC_STATIC
            && matches!((&*member.descriptor, arguments.len()), ("(D)D", 1) | ("(DD)D", 2));
        let is_clock = class_name == "java.lang.System"
            && matches!(&*member.name, "nanoTime" | "currentTimeMillis")
            && arguments.is_empty();
        if !is_pure && !is_clock {
            return Err("only the clocks, and the functions on doubles of Math and StrictMath, are evaluated".into());
        }
        let function = env.function_of(&*env.boot_class(&class_name)?, method, true, &member.descriptor)?;
        let arguments: Vec<_> = arguments.iter().map(|&bits| Argument::Double(f64::from_bits(bits as u64))).collect();
        Ok(Datum::Bits(env.call(&function, &arguments)?.bits()))
    }
}
