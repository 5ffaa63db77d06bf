//! For whoever attaches and is shown no finding: what the threads are doing instead.

use std::collections::BTreeMap;

use hangproof_search::waits::Survey;
use hangproof_trace::fact::ObjectId;
use hangproof_trace::options::Pattern;
use hangproof_trace::text::labelled;
use hangproof_trace::wait::{Purpose, State, WaitCheck};
use hangproof_world::World;

use super::WaitExplainer;
use crate::printable;

const SHOWN_GROUPS: usize = 12;

/// Whole lines.
pub fn idle_threads(world: &mut World, check: &WaitCheck, survey: &Survey, app: &[Pattern]) -> String {
    let mut explainer = WaitExplainer { world, check, survey, app, wants_picture: false, thrown: None };
    let mut groups: BTreeMap<(String, Option<String>), Vec<ObjectId>> = BTreeMap::new();
    for waiter in survey.moment.threads().iter().filter(|it| it.purpose != Purpose::Own && it.stack.depth > 0) {
        let activity = match waiter.state {
            State::Running | State::Endless => continue,
            State::Sleeping => "sleeps".to_owned(),
            _ => format!("waits for {}", explainer.awaited(waiter.thread)),
        };
        groups
            .entry((activity, explainer.place(waiter.thread).map(|it| it.to_string())))
            .or_default()
            .push(waiter.thread);
    }
    let mut lines = Vec::new();
    for ((activity, place), threads) in groups.iter().take(SHOWN_GROUPS) {
        lines.push(("idle", format!("{}: {activity}", explainer.names(threads))));
        lines.extend(place.iter().map(|place| ("idle", format!("  at {place}"))));
    }
    let more: usize = groups.values().skip(SHOWN_GROUPS).map(Vec::len).sum();
    lines.extend((more > 0).then(|| ("idle", format!("and {more} more threads"))));
    labelled(lines).map(|line| printable(&line) + "\n").collect()
}
