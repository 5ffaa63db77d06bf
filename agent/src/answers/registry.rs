//! The ids of one check.
//!
//! An object's id is its tag less one, and it is held only weakly: a strong reference would keep it alive and make it
//! look shared. Negative tags mark objects for heap walks without using up an id. Classes are held strongly.

use std::cell::OnceCell;
use std::rc::Rc;

use hangproof_bytecode::rewrite::{ProbedMethod, runtime};
use hangproof_trace::event::{Place, Stack};
use hangproof_trace::fact::{ClassId, Datum, MethodId, ObjectId};
use rustc_hash::FxHashMap;

use crate::hold::instrument::Originals;
use crate::jdk::Jdk;
use crate::jvm::{Env, Field, Frame, Global, Inspector, Kind, Local, Method, Object, Result, Tag, Value, Weak};

/// The most frames that a [`Stack`] lists.
const STACK_LIMIT: usize = 4096;

pub struct Registry<'t> {
    env: Env<'t>,
    inspector: &'t Inspector,
    redefinitions: Field,
    objects: Vec<Weak>,
    marked: Vec<Weak>,
    classes: Vec<Rc<KnownClass>>,
    class_ids: FxHashMap<Tag, ClassId>,
    methods: Vec<Method>,
    method_ids: FxHashMap<Method, MethodId>,
    originals: Originals,
}

pub struct KnownClass {
    pub id: ClassId,
    pub mirror: Global,
    pub signature: String,
    /// How often it had been redefined before anything was read of it.
    redefinitions: i64,
    instance_fields: OnceCell<Vec<Field>>,
}

impl KnownClass {
    /// `None` unless it is an array class.
    pub fn element_kind(&self) -> Option<Kind> {
        self.signature.strip_prefix('[').map(Kind::of)
    }

    /// The superclass's first.
    pub fn instance_fields(&self, env: Env) -> Result<&[Field]> {
        if let Some(fields) = self.instance_fields.get() {
            return Ok(fields);
        }
        let mut declared = vec![env.fields(&self.mirror)?];
        let mut ancestor = env.superclass(&self.mirror);
        while let Some(class) = ancestor {
            declared.push(env.fields(&class)?);
            ancestor = env.superclass(&class);
        }
        let fields = declared.into_iter().rev().flatten().map(|(field, _)| field).filter(|field| !field.is_static);
        Ok(self.instance_fields.get_or_init(|| fields.collect()))
    }
}

pub fn tag_of(id: ObjectId) -> Tag {
    Tag::from(id.0) + 1
}

pub fn id_of(tag: Tag) -> Option<ObjectId> {
    u32::try_from(tag - 1).ok().map(ObjectId)
}

impl Drop for Registry<'_> {
    fn drop(&mut self) {
        const MANY_TAGS: usize = 50_000;
        if self.objects.len() > MANY_TAGS {
            self.inspector.keep_tags();
        }
        let tagged = self.objects.iter().chain(&self.marked).take_while(|_| self.inspector.keeps_tags());
        // This fails only in a JVM that is exiting.
        tagged.filter_map(|it| self.env.upgrade(it)).for_each(|object| drop(self.inspector.set_tag(&object, 0)));
    }
}

impl<'t> Registry<'t> {
    pub fn new(env: Env<'t>, jdk: &Jdk, inspector: &'t Inspector) -> Registry<'t> {
        Registry {
            env,
            inspector,
            redefinitions: jdk.redefinitions,
            objects: Vec::new(),
            marked: Vec::new(),
            classes: Vec::new(),
            class_ids: FxHashMap::default(),
            methods: Vec::new(),
            method_ids: FxHashMap::default(),
            originals: Originals::default(),
        }
    }

    pub fn object_count(&self) -> u32 {
        self.objects.len() as u32
    }

    pub fn object_id(&mut self, object: &Object) -> Result<ObjectId> {
        let old_tag = self.inspector.tag(object)?;
        if let Some(id) = id_of(old_tag) {
            return Ok(id);
        }
        let (id, weak) = (ObjectId(self.object_count()), self.env.weak(object)?);
        self.inspector.set_tag(object, tag_of(id))?;
        self.objects.push(weak);
        if let Some(class) = self.class_ids.remove(&old_tag) {
            self.class_ids.insert(tag_of(id), class);
        }
        Ok(id)
    }

    /// A tag by which a heap walk knows the object. It holds until the object is given an id.
    pub fn mark(&mut self, object: &Object) -> Result<Tag> {
        let tag = self.inspector.tag(object)?;
        if tag != 0 {
            return Ok(tag);
        }
        self.marked.push(self.env.weak(object)?);
        let mark = -(self.marked.len() as Tag);
        self.inspector.set_tag(object, mark).map(|()| mark)
    }

    /// `None` if it has been collected.
    pub fn object(&self, id: ObjectId) -> Result<Option<Local<'t>>> {
        Ok(self.env.upgrade(self.objects.get(id.0 as usize).ok_or("no object has that id")?))
    }

    pub fn live_object(&self, id: ObjectId) -> Result<Local<'t>> {
        self.object(id)?.ok_or_else(|| "the object has been collected".into())
    }

    pub fn datum(&mut self, value: &Value) -> Result<Datum> {
        Ok(match value {
            Value::Reference(None) => Datum::Null,
            Value::Reference(Some(object)) => Datum::Object(self.object_id(object)?),
            Value::Bits(bits) => Datum::Bits(*bits),
        })
    }

    pub fn know_class(&mut self, mirror: &Object) -> Result<Rc<KnownClass>> {
        let tag = self.mark(mirror)?;
        if let Some(&id) = self.class_ids.get(&tag) {
            return self.class(id);
        }
        let id = ClassId(self.classes.len() as u32);
        let (mirror, signature) = (self.env.global(mirror)?, self.env.signature(mirror)?);
        let redefinitions = self.env.read(&mirror, self.redefinitions).bits();
        self.classes.push(Rc::new(KnownClass {
            id,
            mirror,
            signature,
            redefinitions,
            instance_fields: OnceCell::new(),
        }));
        self.class_ids.insert(tag, id);
        self.class(id)
    }

    pub fn class(&self, id: ClassId) -> Result<Rc<KnownClass>> {
        self.classes.get(id.0 as usize).cloned().ok_or_else(|| "no class has that id".into())
    }

    /// A method keeps its identity when its class is redefined, so what this check knows of its code is then stale.
    /// The class of the probes' gate is redefined by the check itself.
    pub fn redefined_class(&self) -> Option<String> {
        let is_gate = |class: &KnownClass| class.signature == format!("L{};", runtime::PROBES);
        let has_changed =
            |class: &KnownClass| self.env.read(&class.mirror, self.redefinitions).bits() != class.redefinitions;
        let class = self.classes.iter().find(|class| has_changed(class) && !is_gate(class))?;
        Some(self.env.class_name(&class.mirror).unwrap_or_default())
    }

    /// The method's class is known from now on, so it stays loaded and its redefinition is noticed.
    pub fn method_id(&mut self, method: Method) -> MethodId {
        if let Some(&id) = self.method_ids.get(&method) {
            return id;
        }
        // This fails for a class that has been unloaded, as does every question about the method.
        let _ = self.env.declaring_class(method).and_then(|class| self.know_class(&class));
        let id = MethodId(self.methods.len() as u32);
        self.methods.push(method);
        self.method_ids.insert(method, id);
        id
    }

    pub fn method(&self, id: MethodId) -> Result<Method> {
        self.methods.get(id.0 as usize).copied().ok_or_else(|| "no method has that id".into())
    }

    pub fn probed(&mut self, method: Method) -> Option<&ProbedMethod> {
        self.method_id(method);
        self.originals.probed(self.env, method).map(|code| &**code)
    }

    /// Where a frame of the running code stands in the original code.
    pub fn place(&mut self, frame: Frame) -> Place {
        Place { method: self.method_id(frame.method), pc: self.originals.frame(self.env, frame).pc }
    }

    /// Its offset is the original one.
    pub fn frame(&self, place: Place) -> Result<Frame> {
        Ok(Frame { method: self.method(place.method)?, pc: place.pc })
    }

    /// `frames` are newest first.
    pub fn stack(&mut self, depth: u32, frames: &[Frame]) -> Stack {
        // Not by `self.originals`, which must see no method before `method_id` has.
        let own = Originals::default().own_frames(self.env, frames);
        let depth = depth.saturating_sub((frames.len() - own.len()) as u32);
        Stack { depth, frames: own.iter().take(STACK_LIMIT).map(|&frame| self.place(frame)).collect() }
    }

    /// The stack of a thread that is not running, with at most this many of its frames.
    pub fn stack_of(&mut self, thread: &Object, most: usize) -> Result<Stack> {
        let depth = self.env.frame_count(thread)?;
        let frames = self.env.frames(thread, most.min(STACK_LIMIT).min(depth as usize))?;
        Ok(self.stack(depth, &frames))
    }
}
