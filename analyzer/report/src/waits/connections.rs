//! Who has the connections of a pool that has run out.

use std::collections::BTreeMap;

use hangproof_trace::fact::{Datum, ObjectId};
use hangproof_trace::wait::{Holding, Purpose, Waiter};
use hangproof_world::Location;

use super::WaitExplainer;
use super::graph::Group;
use crate::names::{Frame, Locals, count, is_nameless};

/// From a `ThreadLocal` of a transaction manager to its connection: a map, its table, a node, a holder.
const DEEPEST_IN_THREAD_LOCAL: usize = 5;
const OBJECTS_PER_THREAD: usize = 200;
const SHOWN_PLACES: usize = 4;

pub struct Holders {
    pub lines: Vec<String>,
    /// How many of them wait for another connection, and how many there are.
    pub waiting: usize,
    pub all: usize,
}

impl WaitExplainer<'_> {
    pub(super) fn connection_holders(&mut self, root: &Waiter, group: &Group) -> Option<Holders> {
        let survey = self.survey;
        let asks = |place: &_| {
            Frame::at(self.world, *place).is_some_and(|it| it.method.descriptor.ends_with(")Ljava/sql/Connection;"))
        };
        root.stack.frames.iter().position(asks)?;
        let pool = self.held(root.thread, |class| !class.is_jdk() && class.slot("poolName").is_some());
        let pool =
            pool.and_then(|pool| self.text(pool, "poolName")).map(|name| format!(" of \"{name}\"")).unwrap_or_default();

        let mut by_place: BTreeMap<String, Vec<ObjectId>> = BTreeMap::new();
        for waiter in survey.moment.threads().iter().filter(|it| it.purpose == Purpose::Work) {
            let held = survey.holdings.iter().filter(|it| it.thread == waiter.thread);
            let mut held: Vec<&Holding> = held.filter(|it| self.is_connection(it.object)).collect();
            held.sort_by_key(|it| it.index);
            let place = match held.last() {
                Some(holding) => self.variable(holding),
                None if self.has_connection_in_thread_local(waiter.thread) => Some(format!(
                    "in a ThreadLocal{}",
                    self.place(waiter.thread).map(|it| format!(", at {it}")).unwrap_or_default()
                )),
                None => None,
            };
            place.into_iter().for_each(|place| by_place.entry(place).or_default().push(waiter.thread));
        }
        let all = by_place.values().map(Vec::len).sum();
        let waiting = by_place.values().flatten().filter(|it| group.threads.contains(it)).count();
        let line = |(place, threads): (&String, &Vec<ObjectId>)| {
            let have = if threads.len() == 1 {
                "has a connection".to_owned()
            } else {
                format!("have {} connections", count(threads.len() as u64))
            };
            format!("{} {have}{pool}, {place}", self.names(threads))
        };
        let mut lines: Vec<String> = by_place.iter().take(SHOWN_PLACES).map(line).collect();
        lines.extend(
            (all == 0)
                .then(|| format!("no thread was seen to have a connection{pool}: look for one that is never closed")),
        );
        Some(Holders { lines, waiting, all })
    }

    fn variable(&mut self, holding: &Holding) -> Option<String> {
        let frame = Frame::at(self.world, holding.place)?;
        let name = Locals::of(self.world, &frame.method).name(holding.slot as usize, holding.place.pc);
        Some(if is_nameless(&name) { format!("at {frame}") } else { format!("in {name} at {frame}") })
    }

    fn is_connection(&mut self, object: ObjectId) -> bool {
        let interfaces = self.world.class_of(object).and_then(|class| self.world.classes.all_interfaces(&class));
        interfaces.is_ok_and(|all| all.iter().any(|it| it.name == "java/sql/Connection"))
    }

    /// Weak references are passed over, since a pool remembers by them which connections a thread has once had.
    fn has_connection_in_thread_local(&mut self, thread: ObjectId) -> bool {
        let entries =
            self.path(thread, &["threadLocals", "table"]).map(|table| self.references(table)).unwrap_or_default();
        let mut level: Vec<ObjectId> = entries.into_iter().filter_map(|entry| self.path(entry, &["value"])).collect();
        for _ in 0..DEEPEST_IN_THREAD_LOCAL {
            level.truncate(OBJECTS_PER_THREAD / DEEPEST_IN_THREAD_LOCAL);
            if level.iter().any(|&object| self.is_connection(object)) {
                return true;
            }
            level.retain(|&object| {
                let is_dead_end = |class: &hangproof_world::Class| {
                    ["java/lang/ref/Reference", "java/lang/Class", "java/lang/Thread"]
                        .iter()
                        .any(|it| class.extends(it))
                        || ["DataSource", "PoolEntry"].iter().any(|it| class.name.contains(it))
                };
                self.world.class_of(object).is_ok_and(|class| !is_dead_end(&class))
            });
            level = level.into_iter().flat_map(|object| self.references(object)).collect();
        }
        false
    }

    fn references(&mut self, object: ObjectId) -> Vec<ObjectId> {
        let length = self.world.snapshot.object(object).map_or(0, |it| it.length).min(OBJECTS_PER_THREAD as u32);
        let reference = |slot| match self.world.snapshot.datum(Location::of(object, slot)) {
            Ok(Datum::Object(target)) => Some(target),
            _ => None,
        };
        (0..length).filter_map(reference).collect()
    }
}
