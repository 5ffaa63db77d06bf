//! A recursion that is getting through its work: its older frames stay put, and the newer ones keep changing.

use std::collections::BTreeMap;

use hangproof_trace::event::{Place, Stack};
use hangproof_trace::fact::{MethodId, ObjectId};
use hangproof_world::{Method, World};

use crate::glance::Glance;
use crate::judge::RECURSIVE_FRAMES;

/// Some of a recursion's calls must stay put, and some come and go.
const LEAST_OPEN_CALLS: usize = 4;
const LEAST_PASSING_CALLS: usize = 3;
const MATCHER: &str = "java/util/regex/Matcher";

pub struct Recursion {
    /// Its outermost frame.
    pub place: Place,
    pub depth: u32,
    /// How many of its calls were there in every glance.
    pub open_calls: usize,
    /// The most of its calls that were in the stack at once.
    pub most_calls: usize,
    /// A loop around it may go on after it.
    pub is_enclosed: bool,
}

/// One attempt to match a regular expression, which has lasted through all glances.
pub struct Backtracking {
    pub place: Place,
    pub depth: u32,
    pub matcher: ObjectId,
}

/// The method of the newest recursion, if none of its calls has been seen to return.
pub fn descending(glances: &[Glance]) -> Option<MethodId> {
    let calls = |glance: &Glance, method| glance.stack.frames.iter().filter(|it| it.method == method).count();
    let last = glances.last()?;
    let mut methods = last.stack.frames.iter().map(|place| place.method);
    let method = methods.find(|&method| calls(last, method) >= RECURSIVE_FRAMES)?;
    glances.iter().map(|glance| newest_depth(glance, method)).is_sorted().then_some(method)
}

pub fn newest_depth(glance: &Glance, method: MethodId) -> Option<u32> {
    glance.stack.frames.iter().position(|place| place.method == method).map(|above| glance.stack.depth - above as u32)
}

/// Frames above `busy_depth` are known to have come and gone, though they may look the same in each glance.
pub fn of(world: &mut World, glances: &[Glance], busy_depth: Option<u32>) -> Option<Recursion> {
    let steady = steady_depth(glances)?.min(busy_depth.unwrap_or(u32::MAX));
    let mut open = BTreeMap::<MethodId, (usize, u32)>::new();
    for depth in 1..=steady {
        open.entry(glances[0].place(depth)?.method).or_insert((0, depth)).0 += 1;
    }
    let calls_in = |glance: &Glance, method| glance.stack.frames.iter().filter(|place| place.method == method).count();
    let recursive = open.into_iter().filter(|&(method, (open_calls, _))| {
        let goes_deeper =
            |glance: &&Glance| calls_in(glance, method) >= RECURSIVE_FRAMES.max(open_calls + LEAST_PASSING_CALLS);
        open_calls >= LEAST_OPEN_CALLS
            && 2 * glances.iter().filter(goes_deeper).count() > glances.len()
            && world.classes.method(method).is_ok_and(|method| !method.class.is_hidden())
    });
    let (method, (open_calls, depth)) = recursive.min_by_key(|&(_, (_, depth))| depth)?;
    // A stack that only ever grows has got through nothing.
    let depths: Vec<u32> = glances.iter().map(|glance| glance.stack.depth).collect();
    let only_grows = depths.is_sorted_by(|before, after| before < after);
    let most_calls = glances.iter().map(|glance| calls_in(glance, method)).max()?;
    Some(Recursion { place: glances[0].place(depth)?, depth, open_calls, most_calls, is_enclosed: false })
        .filter(|_| !only_grows)
}

/// Of the deepest frame that stood at the same instruction in every glance, as did all below it.
fn steady_depth(glances: &[Glance]) -> Option<u32> {
    let first = glances.first()?;
    let stays = |&depth: &u32| glances.iter().all(|glance| glance.place(depth) == first.place(depth));
    (1..=first.stack.depth).take_while(stays).last()
}

/// Of the oldest frame that runs a pattern's nodes.
pub fn matcher_depth(world: &mut World, stack: &Stack) -> Option<u32> {
    (1..=stack.depth).find(|&depth| {
        let method = stack.at(depth).and_then(|place| world.classes.method(place.method).ok());
        method.is_some_and(|method| method.class.is(MATCHER) && matches!(&*method.name, "match" | "search"))
    })
}

/// Whether it tries to match one node of a pattern.
pub fn is_attempt(method: &Method) -> bool {
    method.name == "match" && method.class.name.starts_with("java/util/regex/Pattern$")
}

pub fn backtracking(world: &mut World, glances: &[Glance], depth: u32) -> Option<Backtracking> {
    // Every node is given the matcher. A glance may not reach down to the oldest.
    let mut matcher_in = |glance: &Glance| {
        (depth + 1..=glance.stack.depth).find_map(|depth| {
            world.classes.method(glance.place(depth)?.method).ok().filter(|method| is_attempt(method))?;
            (*glance.locals(world, depth).get(1)?)?.real()
        })
    };
    let matchers: Vec<ObjectId> = glances.iter().filter_map(&mut matcher_in).collect();
    let (place, matcher) = (glances.first()?.place(depth)?, *matchers.first()?);
    let is_one_match = steady_depth(glances)? >= depth && matchers.iter().all(|&other| other == matcher);
    is_one_match.then_some(Backtracking { place, depth, matcher })
}
