//! Runs the Rust code of the README and of every page of the manual.

#![cfg(doctest)]

include!(concat!(env!("OUT_DIR"), "/pages.rs"));
