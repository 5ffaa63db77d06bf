//! Loads the agent into a mock of another JVM, which can only say its name.

use std::env;
use std::ffi::{CString, c_char, c_void};
use std::os::unix::ffi::OsStringExt;
use std::process::Command;
use std::{mem, ptr};

use jvmti_bindings::sys::jni::{JNI_OK, jint};
use jvmti_bindings::sys::jvmti::{jvmtiEnv, jvmtiError, jvmtiInterface_1_};

/// Set for the copy of this test that plays the JVM, so that its standard error can be read.
const IS_MOCK: &str = "HANGPROOF_TEST_MOCK_JVM";
/// The position of `GetEnv` in JNI's invocation interface.
const GET_ENV: usize = 6;

type OnLoad = unsafe extern "system" fn(*const *const usize, *const c_char, *mut c_void) -> jint;

unsafe extern "system" fn get_property(_: *mut jvmtiEnv, _: *const c_char, value: *mut *mut c_char) -> jvmtiError {
    // SAFETY: The agent passes a place for the result, and the mock has no function to free it with.
    unsafe { *value = c"Eclipse OpenJ9 VM".as_ptr().cast_mut() };
    jvmtiError::NONE
}

unsafe extern "system" fn get_env(_: *mut c_void, env: *mut *mut jvmtiEnv, _: jint) -> jint {
    // SAFETY: Zero is a table without functions, and the agent passes a place for the result.
    unsafe {
        let functions: &mut jvmtiInterface_1_ = Box::leak(Box::new(mem::zeroed()));
        functions.GetSystemProperty = Some(get_property);
        *env = Box::into_raw(Box::new(jvmtiEnv { functions }));
    }
    JNI_OK
}

fn load_agent() -> jint {
    let library = env::current_exe().unwrap().with_file_name("libhangproof.so");
    let library = CString::new(library.into_os_string().into_vec()).unwrap();
    let mut functions = [0; GET_ENV + 1];
    functions[GET_ENV] = get_env as *const () as usize;
    // SAFETY: The library is the agent, whose entry point has this type.
    unsafe {
        let on_load = libc::dlsym(libc::dlopen(library.as_ptr(), libc::RTLD_NOW), c"Agent_OnLoad".as_ptr());
        mem::transmute::<*mut c_void, Option<OnLoad>>(on_load).unwrap()(
            &functions.as_ptr(),
            ptr::null(),
            ptr::null_mut(),
        )
    }
}

#[test]
fn another_jvm_gets_one_line_and_runs_on() {
    if env::var_os(IS_MOCK).is_some() {
        return assert_eq!(load_agent(), JNI_OK);
    }
    let mut mock = Command::new(env::current_exe().unwrap());
    let output = mock.arg("another_jvm_gets_one_line").env(IS_MOCK, "").output().unwrap();
    assert!(output.status.success(), "{output:?}");
    assert_eq!(
        String::from_utf8_lossy(&output.stderr),
        "hangproof: only HotSpot is supported, and this is Eclipse OpenJ9 VM; the program runs on unwatched\n"
    );
}
