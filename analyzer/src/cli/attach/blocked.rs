//! What the threads of a JVM wait for, from its thread dump. It is advice: nothing here is proved.

use std::collections::BTreeMap;
use std::fmt::Write;

use hangproof_analyzer::printable;
use hangproof_trace::text::labelled;

const SHOWN_GROUPS: usize = 12;
const NAMED_THREADS: usize = 3;
const JDK_PACKAGES: [&str; 5] = ["java.", "javax.", "jdk.", "sun.", "com.sun."];
const OWN_THREADS: [&str; 3] = ["Reference Handler", "Finalizer", "Common-Cleaner"];

#[derive(Default)]
struct Thread<'d> {
    name: &'d str,
    state: &'d str,
    frames: Vec<&'d str>,
    /// The address and the class of what it is blocked or parked on.
    awaited: Option<(&'d str, &'d str)>,
    locked: Vec<&'d str>,
}

/// With `hides_names`, threads go by their position in the dump.
pub fn describe(dump: &str, shows_idle: bool, hides_names: bool) -> String {
    let (listing, deadlocks) = dump.split_once("\nFound one Java-level deadlock:").unwrap_or((dump, ""));
    let threads = threads(listing);
    let name = |thread: &Thread| match threads.iter().position(|it| std::ptr::eq(it, thread)) {
        Some(position) if hides_names => format!("thread {}", position + 1),
        _ => format!("\"{}\"", thread.name),
    };
    let mut lines = Vec::new();
    let cycle = cycle(deadlocks, &threads);
    for (thread, owner) in &cycle {
        let class = thread.awaited.map_or("lock", |(_, class)| class);
        lines.push(("deadlock", format!("{} waits for a {class} that {} holds", name(thread), name(owner))));
        lines.push(("deadlock", format!("  at {}", thread.place())));
    }
    // Those that are blocked come first, since most of those that wait are meant to.
    let mut groups: BTreeMap<_, Vec<&Thread>> = BTreeMap::new();
    for thread in threads.iter().filter(|it| !it.frames.is_empty() && !OWN_THREADS.contains(&it.name)) {
        if !cycle.iter().any(|(member, _)| std::ptr::eq(*member, thread)) {
            let is_blocked = thread.state.starts_with("BLOCKED");
            let owner = thread.awaited.filter(|_| is_blocked).and_then(|(address, _)| {
                threads.iter().find(|it| it.locked.contains(&address) && it.awaited.is_none_or(|it| it.0 != address))
            });
            let held = owner.map_or_else(String::new, |owner| format!(" that {} holds", name(owner)));
            groups.entry((!is_blocked, thread.activity() + &held, thread.place())).or_default().push(thread);
        }
    }
    groups.retain(|(is_waiting, ..), _| shows_idle || !is_waiting);
    for ((is_waiting, activity, place), group) in groups.iter().take(SHOWN_GROUPS) {
        let mut names = group.iter().take(NAMED_THREADS).map(|it| name(it)).collect::<Vec<_>>().join(", ");
        if group.len() > NAMED_THREADS {
            let _ = write!(names, " and {} more", group.len() - NAMED_THREADS);
        }
        let label = if *is_waiting { "idle" } else { "blocked" };
        lines.extend([(label, format!("{names}: {activity}")), (label, format!("  at {place}"))]);
    }
    if groups.len() > SHOWN_GROUPS {
        let count: usize = groups.values().skip(SHOWN_GROUPS).map(Vec::len).sum();
        lines.push(("idle", format!("and {count} more threads")));
    }
    labelled(lines).map(|line| printable(&line) + "\n").collect()
}

fn threads(listing: &str) -> Vec<Thread<'_>> {
    let mut threads: Vec<Thread> = Vec::new();
    for line in listing.lines() {
        if let Some(rest) = line.strip_prefix('"') {
            threads.push(Thread { name: rest.rsplit_once('"').map_or(rest, |(name, _)| name), ..Thread::default() });
        }
        let (Some(thread), line) = (threads.last_mut(), line.trim()) else { continue };
        let object = || {
            let (address, class) = line.split_once('<')?.1.split_once("> (a ")?;
            Some((address, class.trim_end_matches(')')))
        };
        if let Some(state) = line.strip_prefix("java.lang.Thread.State: ") {
            thread.state = state;
        } else if let Some(frame) = line.strip_prefix("at ") {
            thread.frames.push(frame);
        } else if line.starts_with("- locked") {
            thread.locked.extend(object().map(|(address, _)| address));
        } else if line.starts_with("- waiting") || line.starts_with("- parking") {
            thread.awaited = thread.awaited.or_else(object);
        }
    }
    threads
}

/// Each thread that the JVM found in a deadlock, and the one that it waits for.
fn cycle<'t, 'd>(deadlocks: &str, threads: &'t [Thread<'d>]) -> Vec<(&'t Thread<'d>, &'t Thread<'d>)> {
    let named = |name: &str| threads.iter().find(|thread| thread.name == name && thread.awaited.is_some());
    let (mut waiter, mut pairs) = (None, Vec::new());
    for line in deadlocks.lines() {
        if let Some(name) = line.strip_prefix('"').and_then(|rest| rest.strip_suffix("\":")) {
            waiter = named(name);
        } else if let Some(name) = line.trim().strip_prefix("which is held by \"").and_then(|it| it.strip_suffix('"')) {
            pairs.extend(waiter.zip(named(name)));
        }
    }
    pairs
}

impl Thread<'_> {
    fn activity(&self) -> String {
        let method = self.frames.first().and_then(|frame| frame.split('(').next()).unwrap_or_default();
        match self.awaited {
            Some((_, class)) => format!("waits for a {class}"),
            None if self.state.contains("sleeping") => "sleeps".to_owned(),
            None => format!("is in {method}"),
        }
    }

    /// Its newest frame outside the JDK, or else its oldest.
    fn place(&self) -> &str {
        let own = self.frames.iter().find(|frame| !JDK_PACKAGES.iter().any(|package| frame.starts_with(package)));
        own.or(self.frames.last()).copied().unwrap_or_default()
    }
}
