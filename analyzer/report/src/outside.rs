//! What the loop depends on, and what other threads have to do with it.

use std::collections::BTreeSet;

use hangproof_bytecode::{Instruction, Type, access};
use hangproof_trace::Verdict;
use hangproof_trace::fact::ObjectId;
use hangproof_trace::question::Question;

use super::describe::{Viewer, number};
use super::names::{self, Frame, count, listed};
use super::redact;
use hangproof_kernel::machine::{Dependency, Heap, Input, Ref, Use, Value};
use hangproof_kernel::models::END_OF_INPUT;
use hangproof_kernel::premises::{Premises, Unsettled};
use hangproof_search::judgement::Outcome;
use hangproof_world::{Holder, Location, World, ask};

const SHOWN_DEPENDENCIES: usize = 5;
const SHOWN_THREADS: usize = 4;

fn polled(outcome: &Outcome) -> &[Dependency] {
    if let Outcome::Proved(_, proof) = outcome { proof.polled() } else { &[] }
}

/// All that the proof kept frozen.
fn frozen(outcome: &Outcome) -> impl Iterator<Item = (Dependency, &Use)> {
    outcome.evidence().into_iter().flat_map(|evidence| evidence.accepted.frozen())
}

/// The first that is polled, or else the first of any.
pub fn shared_object(outcome: &Outcome) -> Option<ObjectId> {
    let mut named = frozen(outcome).filter(|(it, _)| polled(outcome).is_empty() || polled(outcome).contains(it));
    named.find_map(|(dependency, _)| match dependency {
        Dependency::Shared(Location { holder: Holder::Object(id), .. }) => Some(id),
        _ => None,
    })
}

/// With their labels. A loop that waits gets out if anything else that it reads changes, too, so that is named after
/// what it polls.
pub fn dependencies(world: &mut World, outcome: &Outcome) -> Vec<(&'static str, String)> {
    let polled = polled(outcome);
    let mut ordered: Vec<_> = frozen(outcome).map(|(it, first_use)| (polled.contains(&it), it, first_use)).collect();
    // What the loop's own frame reads says most.
    ordered.sort_by_key(|&(is_polled, it, first_use)| {
        let is_remote = matches!(it, Dependency::Input(Input::OldValue, _));
        (!is_polled, is_remote, matches!(it, Dependency::Shared(_)), first_use.stack.len())
    });
    let (mut names, mut lines, mut more) = (BTreeSet::new(), Vec::new(), 0);
    for (is_polled, dependency, first_use) in ordered {
        let Some((name, line)) = line(world, dependency, first_use, is_polled) else { continue };
        let is_wanted = polled.is_empty() || is_polled || matches!(dependency, Dependency::Input(..));
        match names.insert(name) {
            true if is_wanted && lines.len() < SHOWN_DEPENDENCIES => {
                lines.push((if is_polled { "polls" } else { "unless" }, line))
            }
            is_new => more += usize::from(is_new),
        }
    }
    let rest = match more {
        0 => None,
        1 => Some("or one more thing that it reads changes".to_owned()),
        _ => Some(format!("or one of {more} more things that it reads changes")),
    };
    lines.into_iter().chain(rest.map(|line| ("unless", line))).collect()
}

/// A name by which to tell repeats, and the whole line.
fn line(world: &mut World, dependency: Dependency, first_use: &Use, is_polled: bool) -> Option<(String, String)> {
    let frames: Vec<Frame> = first_use.stack.iter().filter_map(|&place| Frame::at(world, place)).collect();
    let frame = frames.iter().rfind(|frame| !frame.method.class.is_jdk()).or(frames.first())?;
    let (name, detail) = match dependency {
        Dependency::Shared(location) => {
            let (name, declared, is_plain_field) = location_name(world, location)?;
            // An object that the loop has made lived only in the run that met it.
            let held =
                if matches!(first_use.value, Value::Object(Ref::Fresh(_))) { Value::Any } else { first_use.value };
            let value = Viewer { world, heap: &Heap::default() }.value(declared, held);
            let lacks_volatile = is_plain_field
                && declared != Type::Reference
                && !first_use.is_synchronized
                && first_use.stack.len() <= 2;
            let hint = if lacks_volatile { "; it is not volatile, so compiled code may never see that" } else { "" };
            match is_polled {
                true => (name.clone(), format!("{name}, which is {value}")),
                false if declared == Type::Reference => (name.clone(), format!("another thread changes {name}")),
                false => (name.clone(), format!("another thread changes {name} from {value}{hint}")),
            }
        }
        Dependency::Published(location) => {
            let name = location_name(world, location)?.0;
            (format!("published {name}"), format!("another thread changes an object that the loop stores in {name}"))
        }
        Dependency::Input(input @ Input::OldValue, _) => {
            let (name, change) = input_words(input, first_use.value);
            (name.to_owned(), change.to_owned())
        }
        Dependency::Input(input, place) => {
            let (method, body, index) = world.classes.instruction_at(place).ok()?;
            let member = match body.code.instructions[index as usize] {
                Instruction::Invoke(_, member)
                | Instruction::GetField(member)
                | Instruction::GetStatic(member)
                | Instruction::PutField(member)
                | Instruction::PutStatic(member) => member,
                _ => return None,
            };
            let pool = world.classes.pool(&method.class).ok()?;
            let member = pool.member(member).ok()?;
            let source = format!("{}.{}", names::simple_name(member.class), member.name);
            let (what, change) = input_words(input, first_use.value);
            let result = first_use
                .value
                .bits()
                .filter(|_| !matches!(input, Input::IdentityHash | Input::Device))
                .map(|bits| format!(" gives {}", number(Type::Long, bits)));
            let detail = format!("{} ({source}{})", if is_polled { what } else { change }, result.unwrap_or_default());
            (source, detail)
        }
    };
    Some((name, format!("{detail}, at {frame}")))
}

/// The input itself, and its change.
fn input_words(input: Input, value: Value) -> (&'static str, &'static str) {
    match input {
        Input::Clock => ("the clock", "the clock moves"),
        Input::IdentityHash => ("the identity hash of a new object", "a new object gets another identity hash"),
        Input::Liveness => ("a thread's state", "a thread's state changes"),
        Input::Collector => ("what the garbage collector clears", "the garbage collector clears a reference"),
        Input::NativeMemory => ("memory outside the heap", "memory outside the heap changes"),
        Input::Fuzzer => ("the fuzzer", "a callback of the fuzzer throws or writes to Java state"),
        Input::Device => ("whether a write fails", "a write fails"),
        Input::Mapping => ("the length of a mapped file", "a mapped file is cut short"),
        Input::Recording => {
            ("a flight recording", "a flight recording starts or stops, and the event's class is rewritten")
        }
        Input::Rewriting => ("the code", "another thread uses a Java agent to rewrite a method that the loop calls"),
        Input::Linking => ("the loaded classes", "another thread loads a second class of a name in a member's type"),
        Input::OldValue => ("an old value", "compiled code has missed an earlier write by another thread"),
        Input::StopFlag => ("a stop flag", "a shutdown hook changes a flag"),
        Input::Files => ("the state of a file", "a file changes"),
        Input::Stream if value == Value::Bits(END_OF_INPUT) => {
            ("an input that is at its end", "an input that is at its end grows")
        }
        Input::Stream => ("input that has not come yet", "more input comes"),
    }
}

/// Also its type, and whether it is a field without `volatile`.
pub fn location_name(world: &mut World, Location { holder, slot }: Location) -> Option<(String, Type, bool)> {
    let (prefix, field) = match holder {
        Holder::Statics(class) => ("static ", world.classes.class(class).ok()?.statics.get(slot as usize)?.clone()),
        Holder::Object(id) => {
            let class = world
                .snapshot
                .object(id)
                .map(|object| object.class)
                .and_then(|class| world.classes.class(class))
                .ok()?;
            if let Some(element) = class.element {
                return Some((format!("an element of one {}", names::simple(&class)), element, false));
            }
            ("", class.slots.get(slot as usize)?.clone())
        }
    };
    let owner = world.classes.class(field.reference.owner).ok()?;
    Some((
        format!("{prefix}{}.{}", names::simple(&owner), field.name),
        field.reference.declared,
        !field.has(access::VOLATILE),
    ))
}

/// `focus` is an object that the loop is stuck on.
pub fn threads(world: &mut World, outcome: &Outcome, focus: Option<ObjectId>) -> Vec<String> {
    let Ok(threads) = world.threads() else { return Vec::new() };
    let premises = outcome.evidence().map(|evidence| evidence.accepted.premises());
    // An old trace has no reasons, and speaks only of finalizers.
    let unlisted = ask!(world, Question::UnlistedThreads, Reasons).unwrap_or_default();
    let alive = match threads.others.len() {
        0 if premises.is_some_and(Premises::is_alone) => {
            return vec!["no other application thread is alive".to_owned()];
        }
        0 if !threads.finalizer_may_run && threads.finalizable.is_empty() => {
            "the JVM's own threads are alive".to_owned()
        }
        0 if unlisted.is_empty() => "a finalizer may run".to_owned(),
        0 => listed(&unlisted, "and"),
        1 => format!("{} is alive", quoted([&threads.others[0].name].into_iter())),
        many => format!("{} other threads are alive", count(many as u64)),
    };
    let shared = focus.filter(|_| shared_object(outcome).is_some());
    let mut lines = vec![match (premises.and_then(Premises::unsettled), shared) {
        _ if matches!(outcome.verdict(), Verdict::Infinite | Verdict::Overflow) => {
            format!("{alive}, but cannot change what the loop depends on")
        }
        (Some(Unsettled::Refused(reason)), _) => format!("{alive}, and {reason}"),
        (Some(Unsettled::OutOfTime), _) => {
            format!("{alive}, and `pause` was too short to find out what they can reach")
        }
        (Some(Unsettled::QueuedReference), _) => {
            format!("{alive}, and the collector may hand them one of this thread's references")
        }
        (_, Some(object)) => match ask!(world, Question::Reachers(object), Reachers) {
            Ok(reachers) if reachers.through_statics => format!("{alive}, and can reach it through a static field"),
            Ok(reachers) if !reachers.threads.is_empty() => format!("{} can reach it", quoted(reachers.threads.iter())),
            _ => alive,
        },
        _ => alive,
    }];
    if !matches!(outcome.verdict(), Verdict::Infinite | Verdict::Overflow) {
        lines.extend(unlisted.into_iter().filter(|_| !threads.others.is_empty()));
        lines.extend(ask!(world, Question::UnseenSharing, Reasons).unwrap_or_default());
    }
    let blocked: Vec<_> = threads.others.iter().filter(|thread| thread.is_blocked_by_current).collect();
    if let Some(first) = blocked.first() {
        let frames = first.stack.frames.iter().filter_map(|&place| Frame::at(world, place)).collect::<Vec<_>>();
        let frame = frames.iter().find(|frame| !frame.method.class.is_jdk()).or(frames.first());
        let at = frame.map_or_else(String::new, |frame| format!(", at {frame}"));
        lines.push(format!("blocked behind it: {}{at}", quoted(blocked.iter().map(|thread| &thread.name))));
    }
    lines
}

fn quoted<'a>(names: impl ExactSizeIterator<Item = &'a String>) -> String {
    let more = names.len().saturating_sub(SHOWN_THREADS);
    let shown = names.take(SHOWN_THREADS).map(|name| format!("\"{}\"", redact::value(name.clone())));
    listed(&shown.chain((more > 0).then(|| format!("{more} more"))).collect::<Vec<_>>(), "and")
}
