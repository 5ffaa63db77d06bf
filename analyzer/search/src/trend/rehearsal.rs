//! The next laps of a loop, run on a copy of its state. That shows every test that they make, however deep in its calls.

use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};
use std::rc::Rc;

use hangproof_bytecode::{Instruction, Kind};
use hangproof_kernel::machine::{Context, Dependency, Frame, Input, Machine, OUT_OF_MEMORY, Rules, State, Stop, Value};
use hangproof_trace::fact::ObjectId;
use hangproof_world::{Class, Footprint, Location, Method, World};
use rustc_hash::{FxHashSet, FxHasher};

use super::copy;
use super::distance::{Flip, LEAST_RECURRENCES, Operands, Test};
use super::subject::Subject;
use crate::judge::brief::copyable;

/// So many instructions are run during the hold, to copy what the loop has moved on to, and so many in all.
const HELD_FUEL: u64 = 60_000;
const FUEL: u64 = 1_200_000;
const LEAST_LAPS: usize = 12;
/// With this many laps a run ends where it would need a value from after the hold.
const ENOUGH_LAPS: usize = 48;
const MOST_LAPS: usize = 400;
/// A flipped test must lead out of the loop within this many laps.
const LAPS_TO_LEAVE: usize = 3;
const MISHAPS: [&str; 3] =
    ["java/lang/IndexOutOfBoundsException", "java/lang/NegativeArraySizeException", "java/lang/NullPointerException"];
const HOLDS: u32 = 4;

#[derive(Default)]
pub struct Rehearsal {
    pub laps: usize,
    /// By a hash of the calls that lead to each.
    pub tests: BTreeMap<u64, Test>,
    /// It reads a stream or a queue that others may fill.
    pub takes_input: bool,
    /// Every lap made the same watched tests.
    pub has_one_path: bool,
    /// A variable of the loop kept coming back to the same few objects.
    pub revisits_objects: bool,
    /// The numbers in the heap that it changed, after its first whole lap and after its last.
    pub counters: BTreeMap<Location, [i64; 2]>,
    /// It met a test on a value that the hold did not show.
    has_guessed: bool,
    start: State,
}

pub enum NoRehearsal {
    /// The loop ends within a few laps, so it is one around it that keeps the thread.
    Ends,
    CannotFollow,
}

/// Holds the thread again and again, until a run from there gets far enough. `footprint` is what earlier ones read.
pub fn make(context: &mut Context, subject: &Subject, footprint: &mut Footprint) -> Result<Rehearsal, NoRehearsal> {
    let mut last_stop = None;
    for _ in 0..HOLDS {
        let held = copy::hold(context, &subject.invocation, 1, footprint);
        let Ok((start, _)) = held.inspect_err(|refusal| log::debug!("no rehearsal: {refusal}")) else { continue };
        // The first run fetches classes, which is not worth holding the thread for.
        if footprint.cost() == 0 {
            copy::release(context);
        }
        let (rehearsal, stop) = Rehearsal::run(context, subject, start.state().clone());
        copy::release(context);
        log::debug!("a rehearsal ran {} laps: {stop:?}", rehearsal.laps);
        *footprint = copyable(&context.world).unwrap_or_default();
        match stop {
            Some(Stop::Exit(_, None)) if !rehearsal.has_guessed && context.world.is_of_one_moment() => {
                return Err(NoRehearsal::Ends);
            }
            _ if rehearsal.laps >= LEAST_LAPS => return Ok(rehearsal),
            Some(Stop::Exit(..)) => {}
            // Another hold helps only where this one has hidden a value, or the heap has moved.
            _ if stop == Some(Stop::OutOfFuel) || stop == last_stop => break,
            _ => last_stop = stop,
        }
    }
    Err(NoRehearsal::CannotFollow)
}

impl Rehearsal {
    /// Also says what stopped it.
    fn run(context: &mut Context, subject: &Subject, start: State) -> (Rehearsal, Option<Stop>) {
        let (rules, mut recording) = (Rules::undisturbed(), Recording::default());
        context.fuel = FUEL;
        let mut machine = Machine::new(context, &subject.invocation, &rules, start.clone());
        // The first lap may begin anywhere.
        let mut stop = lap(&mut machine, |_| {}).err();
        let mut has_guessed = machine.path.has_forked();
        let mut counters = [BTreeMap::new(), BTreeMap::new()];
        while stop.is_none() && recording.paths.len() < MOST_LAPS {
            stop = lap(&mut machine, |machine| recording.note_step(machine, subject)).err();
            has_guessed |= machine.path.has_forked();
            if stop.is_some() || recording.paths.len() >= ENOUGH_LAPS && !machine.context.world.is_of_one_moment() {
                break;
            }
            recording.end_lap();
            counters[usize::from(recording.paths.len() > 1)] = numbers(&machine);
        }
        let is_outside =
            |it: &Dependency| matches!(it, Dependency::Input(Input::Stream | Input::Files | Input::NativeMemory, _));
        let Recording { mut tests, paths, visits, uses_queue, .. } = recording;
        tests.values_mut().for_each(|test| test.keep_laps(paths.len()));
        let are_few = |objects: &Vec<ObjectId>| {
            2 * objects.len() > paths.len() && FxHashSet::from_iter(objects).len() * LEAST_RECURRENCES <= objects.len()
        };
        let rehearsal = Rehearsal {
            laps: paths.len(),
            tests,
            takes_input: uses_queue || machine.dependencies().any(is_outside),
            has_one_path: paths.iter().all(|path| Some(path) == paths.first()),
            revisits_objects: visits.values().any(are_few),
            counters: counters[0]
                .iter()
                .filter_map(|(at, &first)| Some((*at, [first, *counters[1].get(at)?])))
                .collect(),
            has_guessed,
            start,
        };
        (rehearsal, stop)
    }

    /// Whether the loop would end if this test went the other way. The thread has not been held since the run.
    pub fn would_leave(&self, context: &mut Context, subject: &Subject, test: u64) -> bool {
        [Flip::Equal, Flip::Swapped].into_iter().any(|flip| {
            let (rules, mut has_flipped) = (Rules::undisturbed(), false);
            context.fuel = FUEL;
            let mut machine = Machine::new(context, &subject.invocation, &rules, self.start.clone());
            let mut flip_it = |machine: &mut Machine| {
                if let Some(operands) = Operands::of(machine).filter(|_| key(machine) == test) {
                    operands.flip(machine, flip);
                    has_flipped = true;
                }
            };
            let stop = (0..=LAPS_TO_LEAVE).find_map(|_| lap(&mut machine, &mut flip_it).err());
            let leaves = match stop {
                Some(Stop::Exit(_, thrown)) => {
                    let thrown = thrown.and_then(|class| context.world.classes.class(class).ok());
                    // The JDK trips over its own buffers once one of its tests has been tampered with.
                    let is_mishap =
                        |class: &Class| self.tests[&test].is_in_jdk && MISHAPS.iter().any(|it| class.extends(it));
                    thrown.is_none_or(|class| !class.is(OUT_OF_MEMORY) && !is_mishap(&class))
                }
                // An exception that was never thrown before is mostly of a class that is not loaded yet.
                Some(Stop::Refused(_) | Stop::Unseen(_)) => {
                    let frames: Vec<Frame> = machine.frames().cloned().collect();
                    frames.iter().any(|frame| is_about_to_throw(&mut context.world, frame))
                }
                _ => false,
            };
            has_flipped && leaves
        })
    }
}

/// Whether straight code leads from here to the throw of anything but an `OutOfMemoryError`.
fn is_about_to_throw(world: &mut World, frame: &Frame) -> bool {
    let Ok(pool) = world.classes.pool(&frame.method.class) else { return false };
    let ends_search = |it: &&Instruction| match **it {
        Instruction::New(class) => pool.class(class) == Ok(OUT_OF_MEMORY),
        other => other.target().is_some() || !other.falls_through(),
    };
    frame.body.code.instructions[frame.index as usize..].iter().find(ends_search) == Some(&Instruction::Throw)
}

fn lap(machine: &mut Machine, mut watch: impl FnMut(&mut Machine)) -> Result<(), Stop> {
    machine.path.forget_forks();
    machine.watched_lap(|machine| {
        if FUEL - machine.context.fuel > HELD_FUEL && machine.context.world.released_at().is_none() {
            copy::release(machine.context);
        }
        watch(machine);
    })
}

fn numbers(machine: &Machine) -> BTreeMap<Location, i64> {
    const MOST_NUMBERS: usize = 256;
    let written = Some(&machine.heap().written).filter(|written| written.len() <= MOST_NUMBERS);
    written.into_iter().flatten().filter_map(|(&location, value)| Some((location, value.bits()?))).collect()
}

fn key(machine: &Machine) -> u64 {
    let mut hasher = FxHasher::default();
    machine.frames().for_each(|frame| (frame.method.id, frame.index).hash(&mut hasher));
    hasher.finish()
}

#[derive(Default)]
struct Recording {
    tests: BTreeMap<u64, Test>,
    /// For each whole lap, and for the present one, a hash of the watched tests that it made.
    paths: Vec<u64>,
    path: FxHasher,
    /// By instruction, the real objects that the loop stored in a variable.
    visits: BTreeMap<u32, Vec<ObjectId>>,
    uses_queue: bool,
}

impl Recording {
    fn note_step(&mut self, machine: &mut Machine, subject: &Subject) {
        let frame = machine.frame();
        if machine.depth() == 0
            && let Instruction::Store(Kind::Reference, _) = subject.exits.instruction(frame.index)
        {
            self.visits.entry(frame.index).or_default().extend(machine.slots().last().copied().and_then(Value::real));
        }
        let Some(operands) = Operands::of(machine) else { return };
        let key = key(machine);
        let test = self.tests.entry(key).or_insert_with(|| {
            let methods: Vec<&Rc<Method>> = machine.frames().map(|frame| &frame.method).collect();
            let class = &frame.method.class;
            self.uses_queue |= class.package() == "java/util/concurrent"
                && ["Queue", "Deque"].iter().any(|it| class.name.contains(it));
            let own_index = machine.frames().next().map_or(0, |own| own.index);
            let mut test = Test::new(frame.place(), operands.kind());
            test.is_in_jdk = class.is_jdk() && machine.depth() > 0;
            test.is_in_collection = test.is_in_jdk && class.package() == "java/util";
            test.is_watched = methods.len() == 1
                || methods[1..].iter().any(|method| !method.class.is_jdk())
                || subject.exits.shares_a_variable(own_index);
            test
        });
        test.note(self.paths.len(), operands, machine.slots());
        if test.is_watched {
            key.hash(&mut self.path);
        }
    }

    fn end_lap(&mut self) {
        self.paths.push(std::mem::take(&mut self.path).finish());
    }
}
