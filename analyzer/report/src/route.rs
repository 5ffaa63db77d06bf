//! The way from a static field or a caller's variable to the objects that the loop is stuck on.

use std::collections::VecDeque;
use std::rc::Rc;

use hangproof_bytecode::Type;
use hangproof_trace::fact::{Datum, ObjectId, PAGE};
use hangproof_trace::question::Question;
use rustc_hash::FxHashSet;

use super::describe::number;
use super::names::{self, Locals};
use hangproof_kernel::machine::LoopInvocation;
use hangproof_world::{Class, Holder, Location, World, ask};

const FRAMES: u32 = 10;
/// How many objects each of the two searches may read.
const SEARCHED_OBJECTS: usize = 400;
const SHOWN_STEPS: usize = 8;

#[derive(Clone)]
struct Route {
    root: Rc<str>,
    /// Each object passed, and the slot that was followed.
    steps: Vec<(Rc<Class>, u32)>,
    end: ObjectId,
}

pub fn to(world: &mut World, invocation: &LoopInvocation, targets: FxHashSet<ObjectId>) -> Option<String> {
    targets.iter().next()?;
    let frames = ask!(world, Question::Frames(FRAMES.min(invocation.depth)), Frames).ok()?;
    let (mut statics, mut locals, mut classes) = (Vec::new(), Vec::new(), FxHashSet::default());
    // The oldest frames come first: they are likeliest to be the user's own.
    for frame in frames.iter().rev() {
        let method = world.classes.method(frame.place.method).ok()?;
        let class = &method.class;
        for field in class.statics.iter().filter(|_| !class.is_jdk() && !classes.contains(&class.id)) {
            let datum = world
                .snapshot
                .datum(Location { holder: Holder::Statics(class.id), slot: field.reference.slot })
                .ok()?;
            statics.extend(root(format!("static {}.{}", names::simple(class), field.name), datum));
        }
        classes.insert(class.id);
        let is_in_ring = |datum: &Datum| matches!(datum, Datum::Object(id) if targets.contains(id));
        let others = frame
            .locals
            .iter()
            .enumerate()
            .filter(|(_, datum)| matches!(datum, Datum::Object(_)) && !is_in_ring(datum));
        let mut others = others.peekable();
        if others.peek().is_some() && !class.is_hidden() && (!class.is_jdk() || method.id == invocation.method.id) {
            let known = Locals::of(world, &method);
            let name = |slot| {
                format!("variable {} of {}.{}", known.name(slot, frame.place.pc), names::simple(class), method.name)
            };
            locals.extend(others.filter_map(|(slot, &datum)| root(name(slot), datum)));
        }
    }
    search(world, statics, &targets).or_else(|| search(world, locals, &targets)).map(|route| route.text())
}

fn root(name: String, datum: Datum) -> Option<Route> {
    let Datum::Object(end) = datum else { return None };
    Some(Route { root: name.into(), steps: Vec::new(), end })
}

fn search(world: &mut World, roots: Vec<Route>, targets: &FxHashSet<ObjectId>) -> Option<Route> {
    let (mut pending, mut seen) = (VecDeque::from(roots), FxHashSet::default());
    while let Some(route) = pending.pop_front() {
        if targets.contains(&route.end) {
            return Some(route);
        }
        if seen.len() >= SEARCHED_OBJECTS || route.steps.len() == SHOWN_STEPS || !seen.insert(route.end) {
            continue;
        }
        let Ok((class, length)) = world.snapshot.object(route.end).map(|object| (object.class, object.length)) else {
            continue;
        };
        let class = world.classes.class(class).ok()?;
        if ["java/lang/String", "java/lang/Class", "java/lang/ClassLoader", "java/lang/Thread"]
            .iter()
            .any(|name| class.extends(name))
        {
            continue;
        }
        let pages = if class.element == Some(Type::Reference) { 64 } else { 1 };
        for slot in 0..length.min(pages * PAGE) {
            if let Ok(Datum::Object(end)) = world.snapshot.datum(Location::of(route.end, slot)) {
                let steps = [&route.steps[..], &[(class.clone(), slot)]].concat();
                pending.push_back(Route { root: route.root.clone(), steps, end });
            }
        }
    }
    None
}

impl Route {
    fn text(&self) -> String {
        let index = |slot: u32| number(Type::Int, slot.into());
        let field = |(class, slot): &(Rc<Class>, u32)| class.slots.get(*slot as usize).map(|field| field.name.clone());
        let path = |steps: &[(Rc<Class>, u32)]| -> String {
            let parts = steps
                .iter()
                .map(|step| field(step).map_or_else(|| format!("[{}]", index(step.1)), |name| format!(".{name}")));
            let parts: String = parts.collect();
            if parts.is_empty() {
                self.root.to_string()
            } else {
                format!("{} of {}", parts.trim_start_matches('.'), self.root)
            }
        };
        let is_table = |pair: &[(Rc<Class>, u32)]| {
            pair[0].0.lineage().any(Class::is_jdk) && field(&pair[0]).as_deref() == Some("table")
        };
        match (self.steps.windows(2).rposition(is_table), self.steps.first()) {
            (Some(at), _) => format!(
                "bucket {} of the {} in {}",
                index(self.steps[at + 1].1),
                names::simple(&self.steps[at].0),
                path(&self.steps[..at])
            ),
            (None, Some((class, _))) => {
                let whole = path(&self.steps);
                whole.replacen(" of ", &format!(" of the {} in ", names::simple(class)), 1)
            }
            (None, None) => self.root.to_string(),
        }
    }
}
