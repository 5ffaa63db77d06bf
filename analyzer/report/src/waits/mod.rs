//! The findings of a check of waits: one for each root, with the threads behind it.

mod awaited;
mod cause;
mod connections;
mod graph;
mod idle;
mod verdict;

use graph::Group;
use hangproof_bytecode::{Dispatch, Instruction};
use hangproof_kernel::machine::Ref;
use hangproof_kernel::waits::{Kind, Waker};
use hangproof_search::glance::Glance;
use hangproof_search::waits::Survey;
use hangproof_trace::Verdict;
use hangproof_trace::event::{Check, Recorder};
use hangproof_trace::fact::{Datum, FrameValues, ObjectId};
use hangproof_trace::options::Pattern;
use hangproof_trace::question::Question;
use hangproof_trace::wait::{Thrown, WaitCheck, Waiter};
use hangproof_words::some_names;
use hangproof_world::{World, ask};
pub use idle::idle_threads;

use crate::describe::Viewer;
use crate::finding::Finding;
use crate::names::Frame;
use crate::{redact, scene};

/// The rest are left for a later check.
const MOST_FINDINGS: usize = 100;
const SHOWN_ARROWS: usize = 8;
const JDK_PACKAGES: [&str; 3] = ["at java.", "at jdk.", "at sun."];

struct WaitExplainer<'a> {
    pub world: &'a mut World,
    pub check: &'a WaitCheck,
    pub survey: &'a Survey,
    pub app: &'a [Pattern],
    pub wants_picture: bool,
    /// It takes a pass over the heap, so it is asked for once, and only if needed.
    thrown: Option<Vec<Thrown>>,
}

/// They have the numbers from that of the check on.
pub fn explain_waits(
    world: &mut World,
    check: &WaitCheck,
    survey: &Survey,
    app: &[Pattern],
    wants_picture: bool,
) -> Vec<Finding> {
    let mut explainer = WaitExplainer { world, check, survey, app, wants_picture, thrown: None };
    let groups = explainer.groups().into_iter().take(MOST_FINDINGS);
    groups.zip(check.number..).filter_map(|(group, number)| explainer.finding(&group, number)).collect()
}

impl<'a> WaitExplainer<'a> {
    fn finding(&mut self, group: &Group, number: u32) -> Option<Finding> {
        let root = self.survey.moment.thread(group.threads[0])?;
        let verdict = if self.survey.is_proved(root.thread) { Verdict::Deadlock } else { Verdict::Blocked };
        let mut finding = Finding::new(verdict, &self.as_check(root, number));
        finding.about = Some("wait");
        finding.wait_key = Some(self.key(root.thread));
        let fellows = group.threads[1..].iter().filter_map(|&thread| self.survey.moment.thread(thread));
        finding.fellows = fellows.map(|waiter| Finding::new(verdict, &self.as_check(waiter, number)).check).collect();

        finding.frames = root.stack.clone();
        let (depth, app, wants_picture) = (self.depth_of_caller(root), self.app, self.wants_picture);
        let survey = self.survey;
        scene::show_at(&mut finding, self.world, depth, app, wants_picture, |world, depths| {
            Some(glance(world, survey, root, depths))
        });
        // Neither the place inside the JDK nor the pool's own loop is any help.
        finding.lines.retain(|(label, text)| {
            !matches!(*label, "waiting" | "from") || !JDK_PACKAGES.iter().any(|it| text.starts_with(it))
        });
        let frames =
            root.stack.frames.iter().take(scene::SHOWN_FRAMES).filter_map(|&place| Frame::at(self.world, place));
        finding.stack = frames.map(|frame| frame.to_string()).collect();

        finding.arrows = self.arrows(group);
        let awaited = self.awaited(root.thread);
        finding.depends_on = vec![awaited.clone()];
        finding.add("waits", format!("for {awaited}"));
        let has_child = self.awaited_child(root.thread).is_some();
        finding.add_all("kept", self.kept(root.thread).filter(|_| !has_child));
        let others = finding.arrows.iter().skip(1).take(SHOWN_ARROWS);
        let lines: Vec<_> = others.map(|it| (if it.is_behind { "behind" } else { "others" }, it.text())).collect();
        lines.into_iter().for_each(|(label, line)| finding.add(label, line));
        finding.add_all("others", self.outsiders(group).into_iter().filter(|_| !has_child));
        let holders = self.connection_holders(root, group);
        finding.add_all("holding", holders.iter().flat_map(|it| it.lines.clone()));
        let cause = if holders.is_none() { self.cause(root) } else { None };
        finding.add_all("cause", cause.iter().map(|it| it.text.clone()));
        finding.add_all("fix", self.fix(group, cause.as_ref(), holders.as_ref()));
        match verdict {
            Verdict::Deadlock => self.explain_proof(&mut finding, group),
            _ => self.explain_doubt(&mut finding, root),
        }
        let is_test = finding.lines.iter().any(|(label, _)| *label == "test");
        finding.is_by_design = !is_test && group.threads.len() == 1 && self.is_parked_on_purpose(root);
        let advice = match finding.is_by_design {
            true => "leave it: it only keeps the JVM alive while other threads work".to_owned(),
            false => self.advice(verdict, root, holders.as_ref()),
        };
        finding.add("advice", advice);
        finding.put_in_order();
        Some(finding)
    }

    /// `main` in `Thread.currentThread().join()` or `new CountDownLatch(1).await()`, while something else can run.
    fn is_parked_on_purpose(&mut self, waiter: &Waiter) -> bool {
        let (survey, wait) = (self.survey, &self.survey.waits[&waiter.thread]);
        if waiter.name != "main" || survey.waits.values().all(|it| it.waker != Waker::Outside) {
            return false;
        }
        let call =
            waiter.stack.at(self.depth_of_caller(waiter)).and_then(|it| self.world.classes.instruction_at(it).ok());
        let follows_constructor = call.is_some_and(|(_, body, index)| {
            matches!(body.code.instructions[..index as usize], [.., Instruction::Invoke(Dispatch::Special, _)])
        });
        (wait.kind == Kind::Join && wait.owners == [waiter.thread]) || (wait.kind == Kind::Latch && follows_constructor)
    }

    fn as_check(&self, waiter: &Waiter, number: u32) -> Check {
        let WaitCheck { pid, java_version, elapsed_micros, .. } = *self.check;
        // A thread that the due ones wait for has been there for about as long.
        let due = self.survey.due(self.check, waiter.thread).or(self.check.due.last());
        Check {
            number,
            pid,
            java_version,
            recorder: Recorder::Ahead,
            thread_name: if waiter.name.is_empty() { format!("#{}", waiter.id) } else { waiter.name.clone() },
            thread_id: waiter.id,
            is_virtual: waiter.is_virtual,
            spun_millis: due.map_or(0, |due| due.millis),
            earlier_checks: 0,
            fills_heap: false,
            stack: Default::default(),
            steady_depth: 0,
            elapsed_micros,
        }
    }

    /// Of the newest frame outside the JDK, or else of the call in which it waits.
    fn depth_of_caller(&mut self, waiter: &Waiter) -> u32 {
        let is_outside = |place: &_| {
            Frame::at(self.world, *place).is_some_and(|it| !it.method.class.is_jdk() && !it.method.class.is_hidden())
        };
        waiter.stack.depth - waiter.stack.frames.iter().position(is_outside).unwrap_or(0) as u32
    }

    /// The user's own frame, or else the newest outside the JDK.
    fn place(&mut self, thread: ObjectId) -> Option<Frame> {
        let waiter = self.survey.moment.thread(thread)?;
        let own = scene::own_depth(self.world, &waiter.stack, waiter.stack.depth, self.app);
        let depth = own.unwrap_or_else(|| self.depth_of_caller(waiter));
        Frame::at(self.world, waiter.stack.at(depth)?).filter(|it| !it.method.class.is_jdk())
    }

    fn key(&mut self, thread: ObjectId) -> String {
        let place = self.place(thread).map(|frame| frame.to_string());
        format!("{:?} {}", self.survey.waits[&thread].kind, place.unwrap_or_default())
    }

    /// In quotes. The thread may have ended.
    fn names(&mut self, threads: &[ObjectId]) -> String {
        let names: Vec<String> = threads.iter().map(|&thread| self.name(thread)).collect();
        some_names(&names.iter().map(String::as_str).collect::<Vec<_>>())
    }

    fn name(&mut self, thread: ObjectId) -> String {
        match (self.survey.moment.thread(thread), redact::is_on()) {
            (Some(waiter), false) if !waiter.name.is_empty() => waiter.name.clone(),
            (Some(waiter), _) => format!("#{}", waiter.id),
            (None, _) => self.text(thread, "name").unwrap_or_else(|| "?".to_owned()),
        }
    }

    /// A field that is a string.
    fn text(&mut self, object: ObjectId, field: &str) -> Option<String> {
        let string = self.world.follow(object, field).ok()??;
        self.view(|viewer| viewer.letters(Ref::Real(string), 120))
    }

    fn number(&mut self, object: ObjectId, field: &str) -> Option<i64> {
        if let Ok(Datum::Bits(bits)) = self.world.field(object, field) { Some(bits) } else { None }
    }

    fn path(&mut self, object: ObjectId, fields: &[&str]) -> Option<ObjectId> {
        fields.iter().try_fold(object, |object, field| self.world.follow(object, field).ok()?)
    }

    fn view<T>(&mut self, look: impl FnOnce(&mut Viewer) -> T) -> T {
        look(&mut Viewer { world: self.world, heap: &Default::default() })
    }
}

/// The frames at these depths have their values.
fn glance(world: &mut World, survey: &Survey, waiter: &Waiter, depths: &[u32]) -> Glance {
    let mut frames = Vec::new();
    for (index, &place) in (0..).zip(&waiter.stack.frames) {
        let mut frame =
            FrameValues { place, is_compiled: true, locals: Vec::new(), operands: Vec::new(), monitors: Vec::new() };
        if depths.contains(&(waiter.stack.depth - index)) {
            let numbers = ask!(world, Question::Numbers(waiter.thread, index), Frames).ok().and_then(|mut it| it.pop());
            frame.locals = numbers.filter(|it| it.place == place).map(|it| it.locals).unwrap_or_default();
            let body = world.classes.instruction_at(place);
            frame.locals.resize(body.map_or(0, |(_, body, _)| body.max_locals), Datum::Unread);
            for holding in
                survey.holdings.iter().filter(|it| (it.thread, it.index, it.place) == (waiter.thread, index, place))
            {
                frame
                    .locals
                    .get_mut(holding.slot as usize)
                    .into_iter()
                    .for_each(|it| *it = Datum::Object(holding.object));
            }
        }
        frames.push(frame);
    }
    Glance::of_sleeper(waiter.stack.clone(), frames)
}
