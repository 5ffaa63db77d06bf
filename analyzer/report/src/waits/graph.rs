//! Who waits for whom, and which threads belong in one finding.

use std::collections::{BTreeMap, BTreeSet};

use hangproof_trace::fact::ObjectId;
use hangproof_trace::wait::State;

use super::WaitExplainer;
use crate::finding::Arrow;

/// The threads that wait for one root, or for roots that are alike.
pub struct Group {
    /// The roots come first.
    pub threads: Vec<ObjectId>,
    pub roots: usize,
    /// Whether the first root waits, through any others, for itself.
    pub is_cycle: bool,
}

impl Arrow {
    pub fn text(&self) -> String {
        let names = hangproof_words::some_names(&self.threads.iter().map(String::as_str).collect::<Vec<_>>());
        let at = self.at.as_ref().map(|at| format!(", at {at}")).unwrap_or_default();
        format!("{names} {} for {}{at}", if self.threads.len() == 1 { "waits" } else { "wait" }, self.awaits)
    }
}

impl WaitExplainer<'_> {
    pub(super) fn groups(&mut self) -> Vec<Group> {
        let survey = self.survey;
        let subjects: BTreeSet<ObjectId> = survey.subjects.iter().copied().collect();
        // A thread that may yet wake is told apart from those that cannot.
        let mut next: BTreeMap<ObjectId, ObjectId> = BTreeMap::new();
        for &thread in &survey.subjects {
            let is_fellow = |it: &ObjectId| subjects.contains(it) && survey.is_proved(*it) == survey.is_proved(thread);
            let providers = survey.providers(self.world, thread);
            let fellow = providers.iter().filter(|it| is_fellow(it)).min_by_key(|&&it| it == thread);
            next.extend(fellow.map(|&fellow| (thread, fellow)));
        }
        let position: BTreeMap<ObjectId, usize> = survey.subjects.iter().copied().zip(0..).collect();
        let mut groups: Vec<((bool, String), Group)> = Vec::new();
        for &thread in &survey.subjects {
            let mut chain = vec![thread];
            let cycle = loop {
                let Some(&following) = next.get(&chain[chain.len() - 1]) else { break None };
                match chain.iter().position(|&it| it == following) {
                    Some(start) => break Some(start),
                    None => chain.push(following),
                }
            };
            let roots = &chain[cycle.unwrap_or(chain.len() - 1)..];
            let root = roots.iter().copied().min_by_key(|root| position[root]).unwrap_or(thread);
            let key = (survey.is_proved(root), self.key(root));
            let at = groups.iter().position(|(known, ..)| *known == key).unwrap_or_else(|| {
                groups.push((key, Group { threads: vec![root], roots: 1, is_cycle: cycle.is_some() }));
                groups.len() - 1
            });
            let (_, group) = &mut groups[at];
            if !roots.contains(&thread) {
                group.threads.push(thread);
            } else if group.threads[0] != thread {
                group.threads.insert(group.roots, thread);
                group.roots += 1;
            }
        }
        groups.into_iter().map(|(_, group)| group).collect()
    }

    /// The first is the root's.
    pub(super) fn arrows(&mut self, group: &Group) -> Vec<Arrow> {
        let mut arrows: Vec<Arrow> = Vec::new();
        for (position, &thread) in group.threads.iter().enumerate() {
            let (at, awaits) = (self.place(thread).map(|it| it.to_string()), self.awaited(thread));
            let providers = self.survey.providers(self.world, thread).into_iter().map(|it| self.name(it)).collect();
            let arrow =
                Arrow { threads: vec![self.name(thread)], at, awaits, providers, is_behind: position >= group.roots };
            let is_alike =
                |it: &&mut Arrow| (&it.at, &it.awaits, it.is_behind) == (&arrow.at, &arrow.awaits, arrow.is_behind);
            match arrows.iter_mut().find(is_alike) {
                Some(alike) => alike.threads.extend(arrow.threads),
                None => arrows.push(arrow),
            }
        }
        arrows
    }

    /// What the threads are doing that the root waits for, if they are not in its finding.
    pub(super) fn outsiders(&mut self, group: &Group) -> Vec<String> {
        const SHOWN: usize = 3;
        let (survey, root) = (self.survey, group.threads[0]);
        let mut providers = survey.providers(self.world, root);
        providers.retain(|thread| !group.threads.contains(thread));
        let is_owned = !survey.waits[&root].owners.is_empty();
        let describe = |&thread: &ObjectId| {
            let waiter = survey.moment.thread(thread)?;
            let doing = match waiter.state {
                _ if survey.is_proved(thread) => format!("it waits for ever for {}", self.awaited(thread)),
                State::Endless => "it is in an infinite loop".to_owned(),
                State::Running => "it is running".to_owned(),
                State::Sleeping => "it sleeps".to_owned(),
                _ => format!("it waits for {}", self.awaited(thread)),
            };
            let at = self.place(thread).map(|at| format!(", at {at}")).unwrap_or_default();
            let role = if is_owned { "must go on first" } else { "can reach it" };
            Some(format!("{} {role}: {doing}{at}", self.names(&[thread])))
        };
        providers.iter().filter_map(describe).take(SHOWN).collect()
    }
}
