//! Z3 through its text interface, so that what is solved is exactly what is saved, on any version of the library.

use std::ffi::{CStr, CString};

use z3_sys::{
    Z3_context, Z3_del_config, Z3_del_context, Z3_eval_smtlib2_string, Z3_mk_config, Z3_mk_context,
    Z3_set_error_handler,
};

pub struct Z3(Z3_context);

impl Z3 {
    pub fn new() -> Option<Z3> {
        // SAFETY: the configuration outlives its one use. Without a handler, an error comes back as text.
        unsafe {
            let configuration = Z3_mk_config()?;
            let context = Z3_mk_context(configuration);
            Z3_del_config(configuration);
            Z3_set_error_handler(context?, None);
            context.map(Z3)
        }
    }

    /// Runs SMT-LIB commands, and gives what they print.
    pub fn run(&mut self, commands: &str) -> Option<String> {
        let commands = CString::new(commands).ok()?;
        // SAFETY: the context is alive, and the result is copied before the next call can free it.
        unsafe {
            let output = Z3_eval_smtlib2_string(self.0, commands.as_ptr());
            (!output.is_null()).then(|| CStr::from_ptr(output).to_string_lossy().into_owned())
        }
    }
}

impl Drop for Z3 {
    fn drop(&mut self) {
        // SAFETY: this is the context's only owner.
        unsafe { Z3_del_context(self.0) }
    }
}
