//! What HotSpot has so far resolved in a class's constant pool. JVMTI shows that only in a walk of the heap, and the
//! JDK's own ways to ask resolve the entry.

use super::Jdk;
use super::structs::{Address, Vm};
use crate::jvm::{Env, HandleReader, Local, Object, Result};

/// HotSpot's tags for an entry that names a class.
pub const RESOLVED_CLASS: u8 = 7;
pub const FAILED_CLASS: u8 = 103;

/// Lasts for one check. A class that it is asked about must be neither an array nor a primitive.
pub struct Pools<'t> {
    env: Env<'t>,
    jdk: &'t Jdk,
    vm: Vm,
    handles: HandleReader,
}

/// The objects that a class's `ldc` instructions load. An element is null until its entry is resolved.
pub struct Constants<'t> {
    pub objects: Local<'t>,
    /// For each of the first elements, the index of its entry in the pool.
    pub entries: Vec<u16>,
}

impl<'t> Pools<'t> {
    pub fn open(env: Env<'t>, jdk: &'t Jdk) -> Result<Pools<'t>> {
        Ok(Pools { env, jdk, vm: Vm::open()?, handles: HandleReader::new(env)? })
    }

    /// By the index of the entry.
    pub fn tags(&self, class: &Object) -> Result<Vec<u8>> {
        self.read(class, |pool| self.array(self.vm.get(pool, "ConstantPool::_tags")?, "Array<u1>::_data", 1))
    }

    pub fn constants(&self, class: &Object) -> Result<Option<Constants<'t>>> {
        let vm = &self.vm;
        let (handle, entries) = self.read(class, |pool| {
            let (holder, owner) = match vm.has("ConstantPool::_reference_map") {
                true => (pool, "ConstantPool"),
                false => (vm.get(pool, "ConstantPool::_cache")?, "ConstantPoolCache"),
            };
            // A class gets its cache when it is linked.
            let field = |name| if holder == 0 { Ok(0) } else { vm.word(vm.at(holder, &format!("{owner}::{name}"))?) };
            Ok((field("_resolved_references")?, self.array(field("_reference_map")?, "Array<u2>::_data", 2)?))
        })?;
        let entries = entries.chunks_exact(2).map(|pair| u16::from_ne_bytes([pair[0], pair[1]])).collect();
        Ok(self.handles.object(self.env, class, handle)?.map(|objects| Constants { objects, entries }))
    }

    /// The pool of a class that has been redefined may be freed, so what was read counts only if it is still in use.
    fn read<T>(&self, class: &Object, read: impl FnOnce(Address) -> Result<T>) -> Result<T> {
        let (env, jdk) = (self.env, self.jdk);
        let hotspot_class = jdk.address_of_class(env, &self.vm, class)?;
        let version = || -> Result<_> {
            Ok((env.read(class, jdk.redefinitions).bits(), self.vm.get(hotspot_class, "InstanceKlass::_constants")?))
        };
        let before = version()?;
        let result = read(before.1)?;
        if version()? == before { Ok(result) } else { Err("a class was redefined while it was read".into()) }
    }

    fn array(&self, array: Address, data: &str, element_size: usize) -> Result<Vec<u8>> {
        if array == 0 {
            return Ok(Vec::new());
        }
        // No pool has more entries than a `u16` can count.
        let length = usize::from(self.vm.get(array, "Array<int>::_length")? as u16);
        self.vm.bytes(self.vm.at(array, data)?, length * element_size)
    }
}
