//! A short search for who has the awaited objects. It stops no thread. What it finds spares the program a walk of the
//! heap, and tells the user where to look. What it misses proves nothing.

use std::collections::{BTreeMap, BTreeSet};

use hangproof_kernel::waits::pools;
use hangproof_trace::fact::{ClassId, Datum, ObjectId, PAGE};
use hangproof_trace::wait::Holding;
use hangproof_world::{Holder, Location, World};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Survey;

/// How many objects all searches may read together, and each one at least and at most.
const OBJECTS_IN_ALL: usize = 12_000;
const OBJECTS_EACH: [usize; 2] = [40, 3_000];
const MOST_STEPS: usize = 9;
const MOST_ELEMENTS: u32 = 16 * PAGE;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    Frame(Holding),
    /// By its slot.
    Static(ClassId, u32),
    /// The queue of this pool, whose workers all wait.
    Queue(ObjectId),
}

#[derive(Clone, Debug)]
pub struct Keeper {
    pub origin: Origin,
    /// Each object passed on the way, and the slot that was followed.
    pub steps: Vec<(ObjectId, u32)>,
}

/// From one thread, from the statics, or from one queue.
#[derive(Default)]
struct Search {
    /// How each object was come to.
    seen: FxHashMap<ObjectId, Result<Origin, (ObjectId, u32)>>,
    frontier: Vec<ObjectId>,
    read: usize,
}

impl Search {
    fn from(roots: impl IntoIterator<Item = (Origin, ObjectId)>) -> Search {
        let mut search = Search::default();
        roots.into_iter().for_each(|(origin, object)| search.add(object, Ok(origin)));
        search
    }

    fn add(&mut self, object: ObjectId, way: Result<Origin, (ObjectId, u32)>) {
        self.seen.entry(object).or_insert_with(|| {
            self.frontier.push(object);
            way
        });
    }

    fn keeper(&self, mut object: ObjectId) -> Option<Keeper> {
        let mut steps = Vec::new();
        loop {
            match *self.seen.get(&object)? {
                Ok(origin) => return Some(Keeper { origin, steps: steps.into_iter().rev().collect() }),
                Err(step) => {
                    steps.push(step);
                    object = step.0;
                }
            }
        }
    }
}

pub fn find(world: &mut World, survey: &Survey) -> BTreeMap<ObjectId, Vec<Keeper>> {
    let queues: Vec<(ObjectId, ObjectId)> =
        survey.pools.iter().filter_map(|&pool| Some((pool, pools::queue(world, pool).ok()?))).collect();
    let mut searches = vec![Search::from(statics(world, survey))];
    searches.extend(queues.iter().map(|&(pool, queue)| Search::from([(Origin::Queue(pool), queue)])));
    let mut by_thread: BTreeMap<ObjectId, Vec<&Holding>> = BTreeMap::new();
    for holding in &survey.holdings {
        // A thread has what it waits for in the frames of the wait itself, which says nothing about where that is kept.
        let is_in_jdk = world.classes.method(holding.place.method).is_ok_and(|it| it.class.is_jdk());
        if !is_in_jdk || !survey.subjects.contains(&holding.thread) || !is_in_wait(world, survey, holding) {
            by_thread.entry(holding.thread).or_default().push(holding);
        }
    }
    searches
        .extend(by_thread.into_values().map(|all| Search::from(all.iter().map(|&&it| (Origin::Frame(it), it.object)))));

    let budget = (OBJECTS_IN_ALL / searches.len()).clamp(OBJECTS_EACH[0], OBJECTS_EACH[1]);
    let threads: FxHashSet<ObjectId> = survey.waits.keys().copied().collect();
    for _ in 0..MOST_STEPS {
        for (position, search) in searches.iter_mut().enumerate() {
            let budget = if position <= queues.len() { OBJECTS_EACH[1] } else { budget };
            search.frontier.retain(|object| !threads.contains(object));
            search.frontier.truncate(budget.saturating_sub(search.read));
            search.read += search.frontier.len();
        }
        let wanted: BTreeSet<ObjectId> = searches.iter().flat_map(|search| search.frontier.clone()).collect();
        world.snapshot.fetch(wanted);
        for search in &mut searches {
            for object in std::mem::take(&mut search.frontier) {
                for (slot, target) in
                    links(world, object).into_iter().filter(|&(_, it)| !queues.contains(&(object, it)))
                {
                    search.add(target, Err((object, slot)));
                }
            }
        }
    }
    let awaited = survey.waits.values().filter_map(|wait| wait.object).collect::<BTreeSet<_>>();
    awaited.into_iter().map(|object| (object, searches.iter().filter_map(|it| it.keeper(object)).collect())).collect()
}

/// Whether only the JDK's frames lie above it.
fn is_in_wait(world: &mut World, survey: &Survey, holding: &Holding) -> bool {
    let above = survey.moment.thread(holding.thread).and_then(|it| it.stack.frames.get(..holding.index as usize));
    above.into_iter().flatten().all(|place| world.classes.method(place.method).is_ok_and(|it| it.class.is_jdk()))
}

/// Of the application's classes that the subjects run in, and of the classes that those are nested in.
fn statics(world: &mut World, survey: &Survey) -> Vec<(Origin, ObjectId)> {
    let stacks = survey.subjects.iter().filter_map(|&thread| survey.moment.thread(thread)).map(|it| &it.stack.frames);
    let methods: BTreeSet<_> = stacks.flatten().map(|place| place.method).collect();
    let mut classes = BTreeMap::new();
    for method in methods {
        let Some(class) = world.classes.method(method).ok().map(|it| it.class.clone()) else { continue };
        if !class.is_jdk() && !class.is_hidden() && !classes.contains_key(&class.id) {
            let outer = class.name.split_once('$').and_then(|(outer, _)| world.classes.named(Some(&class), outer).ok());
            classes.extend(outer.into_iter().chain([class]).map(|class| (class.id, class)));
        }
    }
    let mut roots = Vec::new();
    for (class, slot) in classes.values().flat_map(|class| (0..class.statics.len() as u32).map(|slot| (class.id, slot)))
    {
        if let Ok(Datum::Object(object)) = world.snapshot.datum(Location { holder: Holder::Statics(class), slot }) {
            roots.push((Origin::Static(class, slot), object));
        }
    }
    roots
}

/// A class leads to its loader, and that to everything.
fn links(world: &mut World, object: ObjectId) -> Vec<(u32, ObjectId)> {
    let Some(read) = world.snapshot.fetched(object).filter(|it| it.mirrored.is_none()) else { return Vec::new() };
    let length = read.length;
    let is_of_numbers = matches!(world.snapshot.datum(Location::of(object, 0)), Ok(Datum::Bits(_)));
    let length = if length > PAGE && is_of_numbers { 0 } else { length.min(MOST_ELEMENTS) };
    let link = |slot| match world.snapshot.datum(Location::of(object, slot)) {
        Ok(Datum::Object(target)) => Some((slot, target)),
        _ => None,
    };
    (0..length).filter_map(link).collect()
}
