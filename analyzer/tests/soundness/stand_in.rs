//! Plays a JVM whose thread is held at the head of one loop. The classes are real, and the heap is a [`Start`].

use std::cell::RefCell;
use std::rc::Rc;

use hangproof_bytecode::access;
use hangproof_trace::event::{Check, Hold, Place, Recorder, Resume, Stack};
use hangproof_trace::fact::{
    Body, Class, ClassId, Datum, Fact, FrameValues, Loader, Member, MethodId, Object, ObjectId, OtherThread, PAGE,
    Reach, Statics, Threads,
};
use hangproof_trace::question::Question;
use hangproof_world::Refusal;
use hangproof_world::link::{Leg, Link};

use crate::class_file::ClassFile;
use crate::oracle::Oracle;
use crate::start::{Start, Word};

/// Objects below this id are the mirrors of the classes with the same ids.
const THREAD: ObjectId = ObjectId(100);
const LOADER: ObjectId = ObjectId(101);
const U: ObjectId = ObjectId(102);
const V: ObjectId = ObjectId(103);
const FIRST_NODE: u32 = 104;
const METHODS_PER_CLASS: u32 = 1_000;
/// The loop's class comes first, and its method after the constructor.
const HEAD: Place = Place { method: MethodId(1), pc: 0 };

/// Another thread changes the verdict and the way to it. It never changes the heap.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Company {
    Alone,
    ReachesStatics,
    ReachesEverything,
}

pub struct StandIn {
    oracle: Rc<RefCell<Oracle>>,
    start: Rc<RefCell<Start>>,
    company: Company,
    /// By class id.
    signatures: Vec<String>,
}

pub fn check() -> Check {
    Check {
        number: 1,
        pid: 0,
        java_version: 17,
        recorder: Recorder::Step,
        thread_name: "main".into(),
        thread_id: 1,
        is_virtual: false,
        spun_millis: 0,
        earlier_checks: 0,
        fills_heap: false,
        stack: Stack::default(),
        steady_depth: 1,
        elapsed_micros: 0,
    }
}

pub fn leg_to_head() -> Leg {
    let hold = Hold { number: 0, stack: Stack { depth: 1, frames: vec![HEAD] } };
    Leg { watched: Vec::new(), runs: Vec::new(), peeks: Vec::new(), hold: Ok(hold) }
}

impl Link for StandIn {
    fn ask(&mut self, question: Question) -> Result<Vec<Fact>, Refusal> {
        Ok(vec![match question {
            Question::Objects(ids) => return Ok(ids.into_iter().map(|id| self.object(id)).collect()),
            Question::Chain { start, .. } => self.object(start),
            Question::Page { array, page } => Fact::Page(self.page(array, page)),
            Question::Frames(_) => Fact::Frames(vec![self.frame()]),
            Question::Owner(method) => self.class(ClassId(method.0 / METHODS_PER_CLASS)),
            Question::Class(id) => self.class(id),
            Question::Resolve { name, .. } => {
                let id = self.named(&name);
                self.class(id)
            }
            Question::ArrayOf(component) => {
                let id = self.id(&format!("[{}", self.signatures[component.0 as usize]));
                self.class(id)
            }
            Question::ConstantPool(id) => Fact::ConstantPool(self.file(id).unwrap().pool.clone()),
            Question::ClassFile(id) => Fact::ClassFile(self.file(id).unwrap().bytes.clone()),
            Question::Code(method) => {
                let file = self.file(ClassId(method.0 / METHODS_PER_CLASS)).unwrap();
                Fact::Code(file.methods[(method.0 % METHODS_PER_CLASS) as usize].1.clone().unwrap())
            }
            Question::Statics(id) => self.statics(id),
            Question::Setting => Fact::Setting(Default::default()),
            Question::Threads => self.threads(),
            Question::Reach => self.reach(),
            Question::MayRewrite | Question::HasShutdownHook => Fact::Value(Datum::Bits(0)),
            Question::UnseenSharing | Question::UnlistedThreads => Fact::Reasons(Vec::new()),
            other => panic!("the stand-in has no answer to {other:?}"),
        }])
    }

    fn resume(&mut self, _: Resume) -> Result<Leg, Refusal> {
        panic!("the stand-in cannot run")
    }
}

impl StandIn {
    pub fn new(oracle: Rc<RefCell<Oracle>>, number: usize, start: Rc<RefCell<Start>>, company: Company) -> StandIn {
        StandIn { oracle, start, company, signatures: vec![format!("LLoop{number};")] }
    }

    fn word(&self, word: Word) -> i64 {
        self.start.borrow()[word]
    }

    fn bits(&self, word: Word) -> Datum {
        Datum::Bits(self.word(word))
    }

    fn node(&self, position: i64) -> Datum {
        match position {
            ..0 => Datum::Null,
            _ => Datum::Object(ObjectId(FIRST_NODE + (position % self.word(Word::Nodes)) as u32)),
        }
    }

    fn frame(&self) -> FrameValues {
        let mut locals = [Word::A, Word::B, Word::C].map(|word| self.bits(word)).to_vec();
        let unused = Datum::Bits(0);
        locals.extend([unused, self.bits(Word::P), unused, self.bits(Word::Q)]);
        locals.extend([self.bits(Word::F), unused, self.bits(Word::D)]);
        locals.extend([self.node(0), self.node(self.word(Word::Second))]);
        locals.extend([U, if self.word(Word::Aliased) == 0 { V } else { U }].map(Datum::Object));
        let file = self.file(ClassId(0)).unwrap();
        locals.resize(file.methods[1].1.as_ref().unwrap().max_locals.into(), unused);
        FrameValues { place: HEAD, is_compiled: false, locals, operands: Vec::new(), monitors: Vec::new() }
    }

    fn object(&mut self, id: ObjectId) -> Fact {
        let (mut mirrored, no_fields) = (None, Body::Fields(Vec::new()));
        let (signature, body) = match id {
            U | V => ("[I", Body::Array { length: self.word(Word::Length) as u32, first_page: self.page(id, 0) }),
            THREAD | LOADER => ("Ljava/lang/Object;", no_fields),
            ObjectId(FIRST_NODE..) => {
                let position = i64::from(id.0 - FIRST_NODE);
                let next = if position + 1 < self.word(Word::Nodes) { position + 1 } else { self.word(Word::Link) };
                let is_odd = position == self.word(Word::Odd);
                let mut fields =
                    vec![self.bits(Word::NodeInt), self.bits(Word::NodeLong), Datum::Bits(0), self.node(next)];
                fields.extend(is_odd.then_some(Datum::Bits(0)));
                (if is_odd { "LOdd;" } else { "LNode;" }, Body::Fields(fields))
            }
            _ => {
                mirrored = Some(ClassId(id.0));
                ("Ljava/lang/Class;", no_fields)
            }
        };
        Fact::Object(Object { id, class: self.id(signature), mirrored, body })
    }

    fn page(&self, array: ObjectId, page: u32) -> Vec<Datum> {
        let indices = (i64::from(page * PAGE)..self.word(Word::Length)).take(PAGE as usize);
        let is_marked = |index| array == U && index == self.word(Word::Mark);
        indices.map(|index| Datum::Bits(self.word(Word::Fill) ^ i64::from(is_marked(index)))).collect()
    }

    /// Those of the JDK are left at their defaults, but for the one that leads to `int.class`.
    fn statics(&mut self, id: ClassId) -> Fact {
        let (file, int) = (self.file(id).unwrap(), self.id("I"));
        let value = |field: &Member| match (&*self.signatures[id.0 as usize], &*field.name) {
            ("LStatics;", "i") => self.bits(Word::StaticInt),
            ("LStatics;", "j") => self.bits(Word::StaticLong),
            ("LStatics;", "node") => self.node(self.word(Word::Second)),
            ("Ljava/lang/Integer;", "TYPE") => Datum::Object(ObjectId(int.0)),
            _ if field.descriptor.len() == 1 => Datum::Bits(0),
            _ => Datum::Null,
        };
        let statics = file.fields.iter().filter(|field| field.modifiers & access::STATIC != 0);
        Fact::Statics(Statics { is_initialized: true, values: statics.map(value).collect() })
    }

    fn threads(&self) -> Fact {
        let other = OtherThread {
            name: "idle".into(),
            is_runnable: false,
            is_blocked_by_current: false,
            stack: Stack::default(),
        };
        let others = if self.company == Company::Alone { Vec::new() } else { vec![other] };
        Fact::Threads(Threads {
            current: THREAD,
            carrier: THREAD,
            others,
            finalizable: vec![],
            finalizer_may_run: false,
        })
    }

    fn reach(&self) -> Fact {
        let covered = FIRST_NODE + self.word(Word::Nodes) as u32;
        let first_shared = if self.company == Company::ReachesEverything { 0 } else { FIRST_NODE };
        let shared = (first_shared..covered).map(ObjectId).collect();
        Fact::Reach(Reach { is_complete: true, covered, shared, pause_micros: 0 })
    }

    fn id(&mut self, signature: &str) -> ClassId {
        let position = self.signatures.iter().position(|known| known == signature).unwrap_or_else(|| {
            self.signatures.push(signature.to_owned());
            self.signatures.len() - 1
        });
        ClassId(position as u32)
    }

    fn named(&mut self, name: &str) -> ClassId {
        self.id(&format!("L{name};"))
    }

    /// None for an array or a primitive.
    fn file(&self, id: ClassId) -> Option<Rc<ClassFile>> {
        let name = self.signatures[id.0 as usize].strip_prefix('L')?.strip_suffix(';')?;
        Some(self.oracle.borrow_mut().class_file(name))
    }

    fn class(&mut self, id: ClassId) -> Fact {
        let signature = self.signatures[id.0 as usize].clone();
        let component = signature.strip_prefix('[').map(|component| self.id(component));
        let mut class = Class {
            id,
            mirror: ObjectId(id.0),
            loader: if signature.ends_with(';') && !signature.contains('/') {
                Loader::Other(LOADER)
            } else {
                Loader::Boot
            },
            signature,
            modifiers: access::PUBLIC | access::FINAL | access::ABSTRACT,
            superclass: component.map(|_| self.named("java/lang/Object")),
            interfaces: Vec::new(),
            component,
            source_file: None,
            fields: Vec::new(),
            methods: Vec::new(),
        };
        if let Some(file) = self.file(id) {
            class.modifiers = file.modifiers;
            class.superclass = file.superclass.as_ref().map(|name| self.named(name));
            class.interfaces = file.interfaces.iter().map(|name| self.named(name)).collect();
            class.fields = file.fields.clone();
            let ids = (id.0 * METHODS_PER_CLASS..).map(MethodId);
            class.methods = ids.zip(file.methods.iter().map(|(method, _)| method.clone())).collect();
        }
        Fact::Class(class)
    }
}
