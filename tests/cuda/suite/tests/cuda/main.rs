//! The executor, on arrays that the tests move to the GPU and back themselves.

mod blas;
mod compare;
mod conformance;
mod decompose;
mod elementwise;
mod huge;
mod lanes;
mod layers;
mod libraries;
mod movers;
mod order;
mod random;
mod reduce;
mod runtime;
mod subject;
mod sweep;
