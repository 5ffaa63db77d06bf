//! The JVMTI agent. It finds threads that spin or wait, holds them, and tells the analyzer process what it asks.
//!
//! The modules are layers, and none uses one above it: [`entry`], [`session`], [`watch`] and [`answers`], [`hold`]
//! and [`purpose`], [`jdk`], and [`jvm`]. Any but the last may use [`life`] and [`output`].
//!
//! Everything runs on one agent thread, except the callbacks of a [`hold`], which run on the thread being checked,
//! the class-load hook and counters of [`hold::instrument`], and [`session::attach`]. The agent never runs application
//! code, never lets a panic reach the JVM, and keeps `unsafe` inside [`entry`] and [`jvm`].

#![deny(unsafe_code)]

mod answers;
#[allow(unsafe_code)]
mod entry;
mod hold;
mod jdk;
#[allow(unsafe_code)]
mod jvm;
mod life;
mod output;
mod purpose;
mod session;
mod watch;
