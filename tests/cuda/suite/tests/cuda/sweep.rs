//! The conformance suite again, through the kernels that large arrays get. There is one for each op and dtype.

use nd_conformance::families::{fused, reduce, scan};

use crate::compare::specialise;
use crate::subject::subject;

#[test]
#[ignore = "compiles hundreds of kernels"]
fn every_specialised_kernel_conforms() {
    specialise();
    [reduce::run, scan::run, fused::run].iter().for_each(|family| family(&subject()));
}
