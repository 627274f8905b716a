//! The suite that the CPU passes.

nd_conformance::conformance_tests!([crate::subject::subject()]);
