//! A record's `equals` and `hashCode`, for a thread that cannot be watched as the JVM links them.
//!
//! This rests on `ObjectMethods`, which compares and hashes each component with the JDK's usual methods. The order of the
//! comparisons differs between releases, so all are made, and none may have effects or throw.

use hangproof_bytecode::arithmetic::{Binary, Comparison};
use hangproof_bytecode::{Kind, Type};
use hangproof_world::{Class, FieldRef};

use crate::machine::{Access, Ref, Stop, Value};

const OBJECT_METHODS: &str = "java/lang/runtime/ObjectMethods";
const OBJECTS: &str = "java/util/Objects";

/// The result of the `invokedynamic` at this index of the pool, if it is one of those.
pub fn method(machine: &mut Access, index: u16, arguments: &[Value]) -> Result<Option<Value>, Stop> {
    let host = machine.caller().class.clone();
    let (file, pool) = (machine.classes().class_file(&host)?, machine.classes().pool(&host)?);
    let site = pool.member(index)?;
    let is_of_record = file.pool().member(index) == Ok(site)
        && file.bootstrap(index).is_some_and(|it| (it.class, it.name) == (OBJECT_METHODS, "bootstrap"));
    let Some((record, getters)) = file.record_components(index).filter(|_| is_of_record) else { return Ok(None) };
    let own_field = |getter: &hangproof_bytecode::pool::MemberName| {
        let mut fields =
            host.declared_fields.iter().filter(|field| getter.class == host.name && !field.reference.is_static);
        fields
            .find(|field| (&*field.name, &*field.descriptor) == (getter.name, getter.descriptor))
            .map(|it| it.reference)
    };
    let Some(components) = getters.iter().map(own_field).collect::<Option<Vec<_>>>().filter(|_| record == host.name)
    else {
        return Ok(None);
    };
    let types: Vec<&str> = getters.iter().map(|getter| getter.descriptor).collect();
    machine.require_linkable(&host, OBJECT_METHODS, &types)?;
    match (site.name, site.descriptor.strip_prefix(&format!("(L{record};")), arguments) {
        ("equals", Some("Ljava/lang/Object;)Z"), &[own, other]) => {
            equals(machine, &host, &components, own, other).map(Some)
        }
        ("hashCode", Some(")I"), &[own]) => hash_code(machine, &components, own).map(Some),
        _ => Ok(None),
    }
}

fn equals(
    machine: &mut Access,
    record: &Class,
    components: &[FieldRef],
    own: Value,
    other: Value,
) -> Result<Value, Stop> {
    let own = machine.require_object(own)?;
    if machine.is_same(own.into(), other)? {
        return Ok(true.into());
    }
    let Some(other) = machine.object(other)? else { return Ok(false.into()) };
    let class = machine.class_of(other)?;
    if !machine.classes().is_subtype(class, record.id)? {
        return Ok(false.into());
    }
    let mut are_equal = true;
    for &field in components {
        let pair = [component(machine, own, field)?, component(machine, other, field)?];
        let (kind, [left, right]) = match field.declared {
            Type::Reference => {
                let descriptor = "(Ljava/lang/Object;Ljava/lang/Object;)Z";
                (Kind::Int, [machine.call_pure_static(OBJECTS, "equals", descriptor, &pair)?, true.into()])
            }
            Type::Float | Type::Double => {
                let descriptor = format!("({0}{0})I", field.declared.names().0);
                (Kind::Int, [machine.call_pure_static(&box_of(field), "compare", &descriptor, &pair)?, Value::Bits(0)])
            }
            other => (other.kind(), pair),
        };
        are_equal &= machine.test(kind, Comparison::Equal, left, right)?;
    }
    Ok(are_equal.into())
}

fn hash_code(machine: &mut Access, components: &[FieldRef], own: Value) -> Result<Value, Stop> {
    let (own, mut hash) = (machine.require_object(own)?, Value::Bits(0));
    for &field in components {
        let (class, descriptor) = match field.declared {
            Type::Reference => (OBJECTS.to_owned(), "(Ljava/lang/Object;)I".to_owned()),
            other => (box_of(field), format!("({})I", other.names().0)),
        };
        let value = component(machine, own, field)?;
        let part = machine.call_pure_static(&class, "hashCode", &descriptor, &[value])?;
        let shifted = machine.binary(Kind::Int, Binary::Multiply, hash, Value::Bits(31));
        hash = machine.binary(Kind::Int, Binary::Add, shifted, part);
    }
    Ok(hash)
}

fn component(machine: &mut Access, record: Ref, field: FieldRef) -> Result<Value, Stop> {
    machine.read_field(Some(record), field, false)
}

fn box_of(field: FieldRef) -> String {
    format!("java/lang/{}", field.declared.names().2)
}
