//! Call sites that the JVM links at run time, for a thread whose steps cannot be watched. Each is recognised only in
//! its plainest form.

use std::rc::Rc;

use hangproof_bytecode::pool::MemberName;
use hangproof_bytecode::{Instruction, Type, access, split_descriptor};
use hangproof_trace::fact::{ClassId, Loader};
use hangproof_trace::question::Question;

use super::records;
use crate::machine::{Access, Ref, Stop, Value};
use hangproof_world::Refusal;
use hangproof_world::{Class, Method, ask, class_name};

const METAFACTORY: &str = "java/lang/invoke/LambdaMetafactory";
const OBJECT: &str = "Ljava/lang/Object;";
/// The nested classes of `VarHandleInts` and its like.
const PLAIN_HANDLES: [&str; 6] = [
    "$FieldInstanceReadOnly",
    "$FieldInstanceReadWrite",
    "$FieldStaticReadOnly",
    "$FieldStaticReadWrite",
    "$Array",
    "$ArrayHandle",
];

/// What the `invokedynamic` at this index of the pool gives, if that can be told.
pub fn call_site(machine: &mut Access, index: u16, arguments: &[Value]) -> Result<Option<Value>, Stop> {
    lambda(machine, index, arguments)?.map_or_else(|| records::method(machine, index, arguments), |it| Ok(Some(it)))
}

/// It must have been made before.
fn lambda(machine: &mut Access, index: u16, captured: &[Value]) -> Result<Option<Value>, Stop> {
    let host = machine.caller().class.clone();
    let class = match machine.learned().lambdas.get(&(host.id, index)) {
        Some(&class) => class,
        None => lambda_class(machine, &host, index)?,
    };
    machine.learned().lambdas.insert((host.id, index), class);
    let Some(class) = class else { return Ok(None) };
    let object = machine.allocate(class, captured.to_vec())?;
    if captured.is_empty() {
        // The JVM makes such a lambda once.
        machine.make_anonymous(object);
    }
    Ok(Some(object.into()))
}

/// Each instruction gets a class of its own, and nothing says which. So this is any that does just the same.
fn lambda_class(machine: &mut Access, host: &Class, index: u16) -> Result<Option<ClassId>, Refusal> {
    let (file, pool) = (machine.classes().class_file(host)?, machine.classes().pool(host)?);
    let site = pool.member(index)?;
    let is_plain = |it: MemberName| (it.class, it.name) == (METAFACTORY, "metafactory");
    let is_lambda = file.pool().member(index) == Ok(site) && file.bootstrap(index).is_some_and(is_plain);
    let types: Vec<&str> = file.handled_types(index).collect();
    let (true, Some((_, body)), &[erased, actual]) = (is_lambda, file.handled_calls(index).next(), &types[..]) else {
        return Ok(None);
    };
    machine.require_linkable(host, METAFACTORY, &[site.descriptor, erased, actual])?;
    let (captured, interface) = split_descriptor(site.descriptor)?;
    let (interface, casts) = (machine.resolve(host, class_name(interface))?.id, casts(erased, actual)?);
    for id in ask!(machine, Question::Lambdas(host.id), Classes)? {
        let class = machine.classes().class(id)?;
        let has_fields = class.slots.iter().map(|field| &*field.descriptor).eq(captured.iter().copied());
        let method = machine
            .classes()
            .declared_method(&class, site.name, erased)
            .filter(|_| has_fields && class.interfaces == [interface]);
        let Some(method) = method else { continue };
        let (code, pool) = (machine.classes().body(&method)?, machine.classes().pool(&class)?);
        let (mut calls, mut own_casts) = (Vec::new(), Vec::new());
        for pair in code.code.instructions.windows(2) {
            match *pair {
                [Instruction::Load(_, local), Instruction::CheckCast(to)] => own_casts.push((local, pool.class(to)?)),
                [Instruction::Invoke(_, member), _] => calls.push(pool.member(member)?),
                _ => {}
            }
        }
        // The class of another lambda may make the same call, to box or unbox on the way to its own body.
        let calls_body = if may_convert(body) { calls == [body] } else { calls.contains(&body) };
        // Every other cast follows from the types that were compared.
        if calls_body && own_casts == casts {
            machine.classes().stand_in_lambdas.insert(id);
            return Ok(Some(id));
        }
    }
    Ok(None)
}

fn may_convert(method: MemberName) -> bool {
    method.class.starts_with("java/lang/") && (method.name == "valueOf" || method.name.ends_with("Value"))
}

/// The local of each argument that is cast on its way from the interface's method to the lambda's body, and to what.
fn casts<'d>(erased: &str, actual: &'d str) -> Result<Vec<(u16, &'d str)>, Refusal> {
    let (mut local, mut casts) = (1, Vec::new());
    for (erased, actual) in split_descriptor(erased)?.0.into_iter().zip(split_descriptor(actual)?.0) {
        casts.extend((erased != actual).then(|| (local, class_name(actual))));
        local += Type::of(erased).map_or(1, |it| it.kind().slots() as u16);
    }
    Ok(casts)
}

/// The static method to which the JVM passes a call of a `VarHandle` on, if it has nothing to convert or check.
pub fn variable_access(
    machine: &mut Access,
    handle: Ref,
    name: &str,
    descriptor: &str,
) -> Result<Option<Rc<Method>>, Stop> {
    let class = machine.class(handle)?;
    let is_plain = class.loader == Loader::Boot
        && class.name.starts_with("java/lang/invoke/VarHandle")
        && PLAIN_HANDLES.iter().any(|nested| class.name.ends_with(nested));
    // An exact handle takes only its own types. Those of a view of bytes are all primitive, but for the array.
    let fits_exactly = class.name.starts_with("java/lang/invoke/VarHandleByteArrayAs") && descriptor.starts_with("([B");
    if !is_plain
        || (!fits_exactly && class.slot("exact").is_some() && machine.read_named(handle, "exact")? != Value::Bits(0))
    {
        return Ok(None);
    }
    let erased = |it: &'_ str| if Type::of(it) == Some(Type::Reference) { OBJECT.to_owned() } else { it.to_owned() };
    let (parameters, result) = split_descriptor(descriptor)?;
    let parameters: String = parameters.into_iter().map(erased).collect();
    let descriptor = format!("(Ljava/lang/invoke/VarHandle;{parameters}){}", erased(result));
    let Ok(method) = machine.classes().find_method(&class, name, &descriptor) else { return Ok(None) };
    if erased(result) != result {
        let field = if class.name.ends_with("$Array") { "componentType" } else { "fieldType" };
        let (held, caller) = (machine.read_named(handle, field)?, machine.caller().class.clone());
        let (held, wanted) = (machine.mirrored(held)?, machine.resolve(&caller, class_name(result))?);
        if !machine.classes().is_subtype(held.id, wanted.id)? {
            return Ok(None);
        }
    }
    Ok(method.has(access::STATIC).then_some(method))
}
