//! One pass over all the scanned code, and the questions that it answers about any part.

use hangproof_bytecode::{Code, Instruction};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::class::{Class, Routine};
use super::construction::Construction;
use super::effects::{Collector, Effects, Region, gives_first_value};
use super::failures;
use super::graph::CallGraph;
use super::program::Program;
use super::targets::{self, Node, Targets};

pub struct Survey {
    pub program: Program,
    pub construction: Construction,
    /// Whether the program may put a stream of its own in the place of `System.out` or `System.err`.
    pub replaces_streams: bool,
    targets: Targets,
    graph: CallGraph,
    /// The methods that are called where a `catch` awaits an exception.
    guarded: FxHashSet<Node>,
}

/// What one method adds to the survey.
struct Notes {
    effects: Effects,
    guarded: Vec<Node>,
    replaces_streams: bool,
}

impl Survey {
    pub fn of(program: Program) -> Survey {
        let targets = Targets::of(&program);
        let routines = program.classes.par_iter().flat_map_iter(Class::routines);
        let notes: Vec<Notes> = routines.map(|routine| Notes::of(&program, &targets, routine)).collect();
        let guarded = notes.iter().flat_map(|it| &it.guarded).copied().collect();
        let replaces_streams = notes.iter().any(|it| it.replaces_streams);
        let mut effects: Vec<Effects> = notes.into_iter().map(|it| it.effects).collect();
        effects.par_extend(targets.groups.par_iter().map(|group| {
            let mut collector = Collector::new(&program, &targets);
            group.lambdas.iter().for_each(|&(class, site)| collector.add_lambda(&program.classes[class], site));
            let mut effects = collector.finish();
            effects.callees.extend(&group.methods);
            effects
        }));
        let (graph, construction) = (CallGraph::of(&effects), Construction::new(&program));
        Survey { program, construction, replaces_streams, targets, graph, guarded }
    }

    /// What these instructions may write, at any depth of calls.
    pub fn writes(&self, routine: Routine, instructions: impl IntoIterator<Item = Instruction>) -> Effects {
        self.graph.writes_of(self.effects(routine, instructions))
    }

    /// What the initialisers may write that a use of the named class sets off, in code of the `running` classes.
    pub fn writes_of_first_use(&self, running: &[&Class], name: &str) -> Effects {
        let mut collector = Collector::new(&self.program, &self.targets);
        collector.add_first_use(running, name);
        self.graph.writes_of(collector.finish())
    }

    pub fn may_write(&self, effects: &Effects, region: Region) -> bool {
        self.graph.may_write(effects, region)
    }

    /// Whether scanned code shows that a call may throw, or end the JVM.
    pub fn may_throw(&self, routine: Routine, call: Instruction) -> bool {
        self.graph.may_throw(&self.effects(routine, [call]))
    }

    pub fn runs_scanned_code(&self, routine: Routine, call: Instruction) -> bool {
        !self.effects(routine, [call]).callees.is_empty()
    }

    /// Whether a scanned caller has a `catch` around its call of this method, or of one that this overrides.
    pub fn is_expected_to_throw(&self, Routine { class, method }: Routine) -> bool {
        let mut declarations =
            self.program.ancestors(&class.name).filter_map(|it| it.routine(&method.name, &method.descriptor));
        declarations.any(|it| self.guarded.contains(&it.number()))
    }

    fn effects(&self, routine: Routine, instructions: impl IntoIterator<Item = Instruction>) -> Effects {
        let mut collector = Collector::new(&self.program, &self.targets);
        instructions.into_iter().for_each(|instruction| collector.add_instruction(routine, instruction));
        collector.finish()
    }
}

impl Notes {
    fn of(program: &Program, targets: &Targets, routine: Routine) -> Notes {
        let code = routine.decoded();
        let mut collector = Collector::new(program, targets);
        for &instruction in code.instructions.iter().filter(|&&it| !gives_first_value(routine, it)) {
            collector.add_instruction(routine, instruction);
        }
        let mut effects = collector.finish();
        effects.may_throw = effects.may_throw || failures::may_throw(program, routine, &code.instructions);
        effects.is_initialiser = routine.method.name == "<clinit>";
        let replaces_streams = code.instructions.iter().any(|&instruction| {
            let Instruction::Invoke(_, method) = instruction else { return false };
            routine
                .pool()
                .member(method)
                .is_ok_and(|it| matches!((it.class, it.name), ("java/lang/System", "setOut" | "setErr")))
        });
        Notes { effects, guarded: guarded_callees(program, routine, &code), replaces_streams }
    }
}

fn guarded_callees(program: &Program, routine: Routine, code: &Code) -> Vec<Node> {
    let handlers = routine.code().and_then(|it| it.handlers(code).ok()).unwrap_or_default();
    let mut callees = Vec::new();
    for (index, &instruction) in (0..).zip(&code.instructions) {
        if let Instruction::Invoke(dispatch, method) = instruction
            && handlers.iter().any(|handler| handler.covers(index) && handler.class.is_some())
            && let Ok(call) = routine.pool().member(method)
        {
            callees
                .extend(targets::declarations(program, routine.class, dispatch, call).into_iter().map(Routine::number));
        }
    }
    callees
}
