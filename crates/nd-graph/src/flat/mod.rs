//! Graph files: ND4J's FlatGraph and FlatResult.
//!
//! A saved graph has two forms that share their arrays. ND4J reads the one that is made of its own ops, and
//! this library reads the exact one.

mod arrays;
mod exact;
mod export;
mod modes;
mod read;
mod results;
mod sort;
mod write;

use std::fs::File;
use std::io::{Read, Write};
use std::path::Path;

use nd_array::{Device, device, file, trace};
use nd_buffer::{Result, error};
use nd_io::Format;
use nd_io::flat_graph::{ensure_fits, verified, wire};

use crate::Graph;

impl Graph {
    /// Loads a graph that this library or ND4J's `SameDiff.save` wrote.
    ///
    /// ND4J names no outputs, so they are the results that nothing uses; [`select`](Self::select) picks others.
    /// A file of 2018 gives only its variables. If the graph has ops that this library lacks, the error lists
    /// them all.
    #[doc(alias = "fromFlatFile")]
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        load(path.as_ref(), Self::from_bytes)
    }

    /// [`load`](Self::load) from memory.
    #[doc(alias = "fromFlatBuffers")]
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        trace::paused(|| {
            if let Some(arrays) = nd_io::flat_graph::arrays_of_2018(bytes) {
                return read::variables_alone(arrays?);
            }
            let root = verified::<wire::FlatGraph>(bytes, "FlatGraph").map_err(|damage| {
                match Format::of_bytes(bytes) {
                    Ok(
                        other @ (Format::Npy
                        | Format::Npz
                        | Format::Safetensors
                        | Format::Nd4j
                        | Format::Dl4jModel),
                    ) => {
                        error!(Format, "it is not a FlatGraph, but has the format {other}")
                    }
                    _ => damage,
                }
            })?;
            root.exact().map_or_else(|| read::graph(root), exact::read)
        })
    }

    /// Saves the graph, with its variables and configuration, as a FlatGraph of under 2 GiB. If that fails, an
    /// old file stays as it was.
    ///
    /// Any graph loads again here as it is. ND4J runs it too, unless it has
    /// [`unportable_ops`](Self::unportable_ops).
    #[doc(alias = "asFlatFile")]
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        save(path.as_ref(), || self.to_bytes())
    }

    /// What [`save`](Self::save) writes.
    #[doc(alias = "asFlatBuffers")]
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        self.on_cpu(write::graph)?
    }

    /// What keeps ND4J from loading this graph's file, such as `fft` or `the dtype u32`, in alphabetical order.
    /// If there is nothing, ND4J runs it.
    pub fn unportable_ops(&self) -> Vec<String> {
        let refusals = self.on_cpu(|graph| export::translate(graph).err().unwrap_or_default());
        refusals.unwrap_or_else(|error| vec![error.to_string()])
    }

    /// Gives `work` this graph in main memory and outside any trace.
    fn on_cpu<R>(&self, work: impl FnOnce(&Self) -> R) -> Result<R> {
        trace::paused(|| device::with_default(Device::Cpu, || Ok(work(&self.to_device(Device::Cpu)?))))
    }
}

fn load<T>(path: &Path, parse: fn(&[u8]) -> Result<T>) -> Result<T> {
    let read = || {
        let (file, mut bytes) = (File::open(path)?, Vec::new());
        let len = usize::try_from(file.metadata()?.len()).unwrap_or(usize::MAX);
        ensure_fits(len.saturating_sub(4096))?;
        bytes.try_reserve_exact(len).map_err(std::io::Error::from)?;
        file.take(1 << 31).read_to_end(&mut bytes)?;
        parse(&bytes)
    };
    read().map_err(|error| error.at(path.display()))
}

fn save(path: &Path, bytes: impl FnOnce() -> Result<Vec<u8>>) -> Result<()> {
    file::replace(path, |file| Ok(file.write_all(&bytes()?)?))
}
