//! Class files that have been copied before. HotSpot leaks one copy of the file each time that it shows it.

use std::sync::Mutex;

use crate::jvm::{Env, Object, Result, Weak};
use crate::life::lock;

const MOST_BYTES: usize = 4 << 20;

static COPIES: Mutex<Vec<Copied>> = Mutex::new(Vec::new());

struct Copied {
    class: Weak,
    redefinitions: i64,
    bytes: Vec<u8>,
}

pub fn get(env: Env, class: &Object) -> Result<Vec<u8>> {
    let redefinitions = env.read(class, env.field(&env.class_of(class), "classRedefinedCount")?).bits();
    let mut copies = lock(&COPIES);
    let is_of_class = |copy: &Copied| env.upgrade(&copy.class).map(|known| env.is_same(&known, class));
    if let Some(copy) =
        copies.iter().find(|copy| copy.redefinitions == redefinitions && is_of_class(copy) == Some(true))
    {
        return Ok(copy.bytes.clone());
    }
    let bytes = env.class_file(class)?;
    // Unloaded classes and older versions go, and everything once there is too much.
    copies.retain(|copy| is_of_class(copy) == Some(false));
    if copies.iter().map(|copy| copy.bytes.len()).sum::<usize>() > MOST_BYTES {
        copies.clear();
    }
    copies.push(Copied { class: env.weak(class)?, redefinitions, bytes: bytes.clone() });
    Ok(bytes)
}
