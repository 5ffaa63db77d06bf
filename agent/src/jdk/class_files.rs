//! Writes a class file for a loaded class, as that class now runs.
//!
//! JVMTI shows a class file only to a retransformation. That would run every other agent's transformer, and would show
//! the class as it was before they changed it. So the file is put together from what JVMTI tells of the class and from
//! HotSpot's own records. It has what the analyzer reads: members, bytecode, exception tables, names of locals,
//! annotations of fields, bootstrap methods and the nest. No JVM could load it.

use std::sync::Arc;

use hangproof_bytecode::pool::Pool;
use hangproof_bytecode::rewrite::ProbedMethod;
use hangproof_trace::fact::Member;
use rustc_hash::FxHashMap;

use super::Jdk;
use super::class_writer::{attribute, table, words};
use super::metadata::{Klass, MethodRecord};
use super::structs::Vm;
use crate::jvm::{Env, Failure, Field, Method, Object, Result};

const UTF8: u8 = 1;
/// They are added to the constant pool, in the order of [`Attribute`].
const ATTRIBUTE_NAMES: [&str; 6] =
    ["Code", "LocalVariableTable", "RuntimeVisibleAnnotations", "BootstrapMethods", "NestHost", "NestMembers"];

#[derive(Clone, Copy)]
enum Attribute {
    Code,
    Variables,
    Annotations,
    BootstrapMethods,
    NestHost,
    NestMembers,
}

/// Gives what a method was before it got probes.
type Probes<'p> = &'p mut dyn FnMut(Method) -> Option<Arc<ProbedMethod>>;

/// `class` must be neither an array nor a primitive.
pub fn get(env: Env, jdk: &Jdk, class: &Object, probes: Probes) -> Result<Vec<u8>> {
    // Reading a field waits for any redefinition that is under way.
    let redefinitions = || env.read(class, jdk.redefinitions).bits();
    let before = redefinitions();
    let file = write(env, jdk, class, before > 0, probes);
    let file = if redefinitions() == before { file } else { Err("it was redefined meanwhile".into()) };
    file.or_else(|reason| Err(Failure(format!("the class {} cannot be read: {reason}", env.class_name(class)?))))
}

fn write(env: Env, jdk: &Jdk, class: &Object, is_redefined: bool, probes: Probes) -> Result<Vec<u8>> {
    let vm = &Vm::open()?;
    let klass = Klass { vm, address: jdk.address_of_class(env, vm, class)? };
    let [minor, major] = env.class_version(class)?;
    let entries = env.constant_pool(class)?;
    let pool = Pool::parse(&entries)?;
    let writer = Writer::new(env, &pool, u16::from_be_bytes([entries[0], entries[1]]))?;

    let superclass = env.superclass(class).map_or(Ok(0), |superclass| writer.class_index(&superclass))?;
    let mut members = vec![table(&[]); 3];
    if env.is_prepared(class)? {
        let interfaces = env.interfaces(class)?.into_iter().map(|it| Ok(words(&[writer.class_index(&it)?])));
        members = vec![
            table(&interfaces.collect::<Result<Vec<_>>>()?),
            writer.fields(class, klass)?,
            writer.methods(class, klass, is_redefined, probes)?,
        ];
    }
    let names = ATTRIBUTE_NAMES.map(|name| [&[UTF8, 0, name.len() as u8], name.as_bytes()].concat());
    Ok([
        words(&[0xcafe, 0xbabe, minor, major, writer.count + names.len() as u16]),
        entries[2..].to_vec(),
        names.concat(),
        words(&[env.class_modifiers(class)?, writer.class_index(class)?, superclass]),
        members.concat(),
        writer.class_attributes(klass),
    ]
    .concat())
}

struct Writer<'w, 't> {
    env: Env<'t>,
    pool: &'w Pool,
    /// The index of the first entry that is added to the pool.
    count: u16,
    texts: FxHashMap<&'w str, u16>,
    classes: FxHashMap<&'w str, u16>,
}

impl<'w, 't> Writer<'w, 't> {
    fn new(env: Env<'t>, pool: &'w Pool, count: u16) -> Result<Writer<'w, 't>> {
        count.checked_add(ATTRIBUTE_NAMES.len() as u16).ok_or("its constant pool is full")?;
        let texts = (1..count).filter_map(|index| Some((pool.text(index).ok()?, index))).collect();
        let classes = (1..count).filter_map(|index| Some((pool.class(index).ok()?, index))).collect();
        Ok(Writer { env, pool, count, texts, classes })
    }

    fn class_index(&self, class: &Object) -> Result<u16> {
        let name = self.env.class_name(class)?.replace('.', "/");
        self.classes.get(&*name).copied().ok_or_else(|| Failure(format!("its constant pool does not name {name}")))
    }

    fn attribute(&self, name: Attribute, body: &[u8]) -> Vec<u8> {
        attribute(self.count + name as u16, body)
    }

    /// `None` for a name that is no valid Unicode, which the analyzer cannot ask for.
    fn member(&self, member: &Member, attributes: Option<Vec<u8>>) -> Option<Vec<u8>> {
        let (name, descriptor) = (*self.texts.get(&*member.name)?, *self.texts.get(&*member.descriptor)?);
        Some([words(&[member.modifiers, name, descriptor]), table(attributes.as_slice())].concat())
    }

    fn fields(&self, class: &Object, klass: Klass) -> Result<Vec<u8>> {
        let fields = self.env.fields(class)?;
        // JVMTI hides a few of the JDK's fields, and then nothing says which annotations are whose.
        let annotations = klass.field_annotations().ok().filter(|all| all.len() == fields.len()).unwrap_or_default();
        let write = |(position, (_, field)): (usize, &(Field, Member))| {
            let body = annotations.get(position).filter(|body| !body.is_empty());
            self.member(field, body.map(|body| self.attribute(Attribute::Annotations, body)))
        };
        Ok(table(&fields.iter().enumerate().filter_map(write).collect::<Vec<_>>()))
    }

    fn methods(&self, class: &Object, klass: Klass, is_redefined: bool, probes: Probes) -> Result<Vec<u8>> {
        let name_of = |it: &MethodRecord| Some((self.pool.text(it.name).ok()?, self.pool.text(it.descriptor).ok()?));
        let mut records: FxHashMap<_, _> = klass.methods()?.into_iter().map(|it| (name_of(&it), it)).collect();
        // JVMTI takes two versions with the same instructions for one method, whatever their exception tables. A frame
        // may then run either, so the method is left without code.
        for version in if is_redefined { klass.earlier_versions()? } else { Vec::new() } {
            for old in version.methods()? {
                let differs = |new: &MethodRecord| new.code_size == old.code_size && !self.catch_alike(new, &old);
                if records.get(&name_of(&old)).is_some_and(differs) {
                    records.remove(&name_of(&old));
                }
            }
        }
        let mut methods = Vec::new();
        for method in self.env.methods(class)? {
            let member = self.env.describe_method(method)?;
            let record = records.get(&Some((&*member.name, &*member.descriptor))).filter(|it| it.code_size > 0);
            let code = record.map(|record| self.code(method, record, probes(method).as_deref())).transpose()?;
            methods.extend(self.member(&member, code));
        }
        Ok(table(&methods))
    }

    fn catch_alike(&self, one: &MethodRecord, other: &MethodRecord) -> bool {
        let named = |&[start, end, target, class]: &[u16; 4]| (start, end, target, self.pool.class(class).ok());
        one.handlers.iter().map(named).eq(other.handlers.iter().map(named))
    }

    fn code(&self, method: Method, record: &MethodRecord, probed: Option<&ProbedMethod>) -> Result<Vec<u8>> {
        let running = self.env.bytecodes(method)?;
        let fits = |&[start, end, target, class]: &[u16; 4]| {
            start < end
                && usize::from(end) <= running.len()
                && usize::from(target) < running.len()
                && (class == 0 || self.pool.class(class).is_ok())
        };
        if running.len() != record.code_size || !record.handlers.iter().all(fits) {
            return Err("the JVM's two views of a method differ".into());
        }
        let (bytes, counters) = probed.map_or((&running, 0), |probed| (&probed.original, probed.counters));
        let place = |offset: u16| match probed {
            Some(probed) if usize::from(offset) < running.len() => probed.original_offset(offset),
            Some(_) => bytes.len() as u16,
            None => offset,
        };
        let handler =
            |&[start, end, target, class]: &[u16; 4]| words(&[place(start), place(end), place(target), class]);
        let variable = |&[start, length, name, descriptor, slot]: &[u16; 5]| {
            words(&[place(start), place(start.saturating_add(length)) - place(start), name, descriptor, slot])
        };
        let variables = table(&record.variables.iter().map(variable).collect::<Vec<_>>());
        let body = [
            words(&[record.max_stack, record.max_locals.saturating_sub(counters), 0, bytes.len() as u16]),
            bytes.clone(),
            table(&record.handlers.iter().map(handler).collect::<Vec<_>>()),
            table(&[self.attribute(Attribute::Variables, &variables)]),
        ];
        Ok(self.attribute(Attribute::Code, &body.concat()))
    }

    /// What cannot be read is left out. The analyzer then follows no such call site, and grants no nestmate access.
    fn class_attributes(&self, klass: Klass) -> Vec<u8> {
        let bootstrap_methods = klass.bootstrap_methods().ok().map(|entries| {
            self.attribute(Attribute::BootstrapMethods, &table(&entries.iter().map(|it| words(it)).collect::<Vec<_>>()))
        });
        let host = klass.nest_host(self.env.java_version()).ok().filter(|&index| self.pool.class(index).is_ok());
        let host = host.map(|index| self.attribute(Attribute::NestHost, &words(&[index])));
        let members = klass.nest_members(self.env.java_version()).ok().filter(|members| !members.is_empty());
        let members =
            members.map(|it| self.attribute(Attribute::NestMembers, &[words(&[it.len() as u16]), words(&it)].concat()));
        table(&bootstrap_methods.into_iter().chain(host).chain(members).collect::<Vec<_>>())
    }
}
