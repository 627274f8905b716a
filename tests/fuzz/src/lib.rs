//! What the fuzz targets share.

pub mod checks;
pub mod formats;
pub mod mutate;
pub mod seeds;
