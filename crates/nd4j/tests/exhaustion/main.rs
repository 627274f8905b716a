//! Running out of memory or disk is an error, and loses nothing.

mod budget;
mod disk;
mod files;
mod ops;
