//! One check of all threads that wait: the agent's side of the conversation, and what `on-hang` does about them.

use std::process;
use std::time::{Duration, Instant};

use hangproof_trace::event::{Command, Conclusion, Event};
use hangproof_trace::fact::{Fact, Pauses, Setting};
use hangproof_trace::options::Options;
use hangproof_trace::question::Question;
use hangproof_trace::wait::{DueThread, Settlement, WaitCheck};

use super::analyzer::Analyzer;
use super::check::CHECKING;
use crate::answers::Answerer;
use crate::hold::{Nobody, junit, wake};
use crate::jdk::Jdk;
use crate::jvm::{Env, Global, Inspector, Result};
use crate::life::lock;
use crate::watch::{Action, Role, Waiters};

pub struct WaitRequest<'r> {
    pub env: Env<'r>,
    pub jdk: &'r Jdk,
    pub options: &'r Options,
    /// Of the first finding.
    pub number: u32,
    pub may_walk: bool,
    pub began: Instant,
}

/// One finding, and what follows from it.
pub struct Settled {
    pub number: u32,
    pub is_filed: bool,
    pub is_shown: bool,
    settlement: Settlement,
    /// By thread id.
    actions: Vec<(u64, Action)>,
}

/// What `on-hang` has done to a thread, by its name.
pub type Deed = (String, Result<()>);

impl WaitRequest<'_> {
    /// Also says for how long it has stopped the program.
    pub fn run(
        &self,
        analyzer: &mut Analyzer,
        waiters: &mut Waiters,
        due: Vec<DueThread>,
    ) -> Result<(Vec<Settled>, Duration)> {
        for thread in &due {
            waiters.stay(thread.id).into_iter().for_each(|it| it.record.put_off(it.length(), self.began));
        }
        let (settlements, stopped) = self.converse(analyzer, due)?;
        let settled = settlements.into_iter().zip(self.number..).map(|(it, number)| self.note(waiters, it, number));
        Ok((settled.collect(), stopped))
    }

    fn converse(&self, analyzer: &mut Analyzer, due: Vec<DueThread>) -> Result<(Vec<Settlement>, Duration)> {
        let WaitRequest { env, jdk, options, number, may_walk, began } = *self;
        let (_checking, deadline) = (lock(&CHECKING), analyzer.deadline());
        let (inspector, own_thread) = (Inspector::tagging(env)?, env.current_thread()?);
        let mut answerer = Answerer::new(env, jdk, &inspector, &own_thread, options.pause);
        log::info!("check {number} of {} waiting threads begins", due.len());
        let (pid, java_version, elapsed_micros) =
            (process::id(), env.java_version(), began.elapsed().as_micros() as u64);
        analyzer
            .send(&Event::Wait(WaitCheck { number, pid, java_version, due, may_walk, elapsed_micros }), deadline)?;
        loop {
            let command = analyzer.receive(deadline)?;
            let [all_micros, longest_micros] = inspector.stops();
            let facts = match command {
                Command::Ask(Question::Pauses) => {
                    vec![Fact::Pauses(Pauses { thread_micros: 0, all_micros, longest_micros })]
                }
                Command::Ask(Question::Setting) => vec![Fact::Setting(Setting::default())],
                Command::Ask(question) => answerer.answer(question, &Nobody, false),
                Command::Settle(settlements) => {
                    log::info!(
                        "check {number} has {} findings, and stopped the program for {all_micros} µs",
                        settlements.len()
                    );
                    return Ok((settlements, Duration::from_micros(all_micros)));
                }
                _ => return Err("the analyzer spoke out of turn".into()),
            };
            analyzer.send(&Event::Answer(facts), deadline)?;
        }
    }

    /// More threads behind the same root are no news.
    fn note(&self, waiters: &mut Waiters, settlement: Settlement, number: u32) -> Settled {
        let Settlement { verdict, key, .. } = &settlement;
        let conclusion = Conclusion { verdict: *verdict, loop_key: key.clone(), loop_depth: 0, text: String::new() };
        let (mut news, mut actions) = (None, Vec::new());
        for &id in &settlement.threads {
            let Some(stay) = waiters.stay(id) else { continue };
            let test = self.env.upgrade(&stay.thread).and_then(|thread| junit::test_of(self.env, &thread));
            let role = Role { test, is_by_design: settlement.is_by_design && test.is_none(), is_sleeper: true };
            let sequel = stay.record.note(&conclusion, role, self.options, stay.length(), Instant::now());
            let is_acted_on = matches!(sequel.action, Action::Throw | Action::Exit);
            let (is_filed, is_shown) = news.get_or_insert((sequel.is_filed, sequel.is_shown));
            (*is_filed, *is_shown) =
                (*is_filed || is_acted_on && sequel.is_filed, *is_shown || is_acted_on && sequel.is_shown);
            actions.push((id, sequel.action));
        }
        let (is_filed, is_shown) = news.unwrap_or((true, true));
        Settled { number, is_filed, is_shown, settlement, actions }
    }
}

impl Settled {
    pub fn must_exit(&self) -> bool {
        self.actions.iter().any(|&(_, action)| action == Action::Exit)
    }

    pub fn awaits_grace(&self) -> bool {
        self.actions.iter().any(|(_, action)| action.grace_ends().is_some())
    }

    pub fn root(&self, env: Env, waiters: &mut Waiters) -> Option<Global> {
        thread_of(env, waiters, *self.settlement.threads.first()?)
    }

    /// Throws in one thread, which may free the others: one that runs a test if it can, and else the root. Any that
    /// stays is checked again.
    pub fn throw(&self, env: Env, jdk: &Jdk, waiters: &mut Waiters) -> Option<Deed> {
        let mut threads = |only_wanted: bool| -> Vec<(u64, Global)> {
            let ids = self.actions.iter().filter(|&&(_, action)| !only_wanted || action == Action::Throw);
            ids.filter_map(|&(id, _)| Some((id, thread_of(env, waiters, id)?))).collect()
        };
        let (mut wanted, all) = (threads(true), threads(false));
        wanted.sort_by_key(|(_, thread)| junit::test_of(env, thread).is_none());
        let has_way_out = |(_, thread): &&(u64, Global)| wake::require_way_out(env, thread).is_ok();
        let (_, first) = wanted.first()?;
        let (_, chosen) = wanted.iter().chain(&all).find(has_way_out).or(wanted.first())?;
        let outcome = jdk.error(env, &self.settlement.text).and_then(|error| {
            wake::require_way_out(env, chosen)?;
            junit::note_error(env, jdk, first, &error)?;
            wake::throw(env, jdk, chosen, &error)
        });
        if outcome.is_ok() {
            all.iter().for_each(|&(id, _)| waiters.forget(id));
        }
        Some((env.thread_info(chosen).map(|info| info.name).unwrap_or_default(), outcome))
    }
}

fn thread_of(env: Env, waiters: &mut Waiters, id: u64) -> Option<Global> {
    env.global(&*env.upgrade(&waiters.stay(id)?.thread)?).ok()
}
