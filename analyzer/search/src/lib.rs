//! The provers, and the course of one check. Nothing here is trusted.

pub mod judge;
pub mod prove;
