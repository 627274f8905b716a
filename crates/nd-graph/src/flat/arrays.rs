//! The arrays of a FlatBuffer, and a builder that holds each of them once.

use std::collections::HashMap;
use std::hint::black_box;

use flatbuffers::{FlatBufferBuilder, ForwardsUOffset, Push, Vector, WIPOffset};
use nd_array::{ByteOrder, DType, NDArray, Order, StorageId};
use nd_buffer::{Result, try_with_capacity};
use nd_io::flat_graph::wire::{FlatArray, IntPair, IntPairArgs};
use nd_io::flat_graph::{builder_for, ensure_fits, from_table, to_table};

/// With an array's shape-info.
const LARGEST_TABLE: usize = 1024;

pub(super) type Table = WIPOffset<FlatArray<'static>>;
type List<T> = Option<WIPOffset<Vector<'static, T>>>;

pub(super) fn array_in(table: FlatArray) -> Result<NDArray> {
    from_table(table)?.onto_default_device()
}

/// Equal for the same elements in the same order, while the array lives.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Identity(StorageId, DType, Vec<(usize, isize)>, usize);

impl Identity {
    pub fn of(array: &NDArray) -> Self {
        Self(array.storage_id(), array.dtype(), array.layout().axes().collect(), array.offset())
    }
}

/// Whatever has no fixed size is added through these methods, which fail where the builder would panic.
pub(super) struct Writer {
    pub builder: FlatBufferBuilder<'static>,
    /// The tables that [`array`](Self::array) has not given out, with their arrays.
    spare: HashMap<Identity, (Table, NDArray)>,
}

impl Writer {
    /// For a file that will have at least `size` bytes.
    pub fn new(size: usize) -> Result<Self> {
        Ok(Self { builder: builder_for(size)?, spare: HashMap::new() })
    }

    /// Fails unless `size` more bytes and a table can be added.
    pub fn reserve(&mut self, size: usize) -> Result<()> {
        let total = self.builder.unfinished_data().len().saturating_add(size);
        ensure_fits(total)?;
        // A full builder doubles, and ends the process if it cannot. So that memory is asked for first, with
        // room for the copy that an array is packed in.
        let capacity = self.builder.mut_finished_buffer().0.len();
        let factor = (total + LARGEST_TABLE).div_ceil(capacity).next_power_of_two();
        if factor > 1 {
            black_box(try_with_capacity::<u8>(capacity.saturating_mul(factor).saturating_add(size))?);
        }
        Ok(())
    }

    /// A table that [`array`](Self::array) may give out once more. A reader refuses tables with many users.
    pub fn shared_array(&mut self, array: &NDArray) -> Result<Table> {
        let table = self.new_table(array)?;
        self.spare.insert(Identity::of(array), (table, array.clone()));
        Ok(table)
    }

    pub fn array(&mut self, array: &NDArray) -> Result<Table> {
        self.spare.remove(&Identity::of(array)).map_or_else(|| self.new_table(array), |(table, _)| Ok(table))
    }

    /// For some dtypes ND4J takes C order and its own byte order, whatever a file says. It also misreads the
    /// results of ops on arrays in F order.
    fn new_table(&mut self, array: &NDArray) -> Result<Table> {
        let array = &*array.on_host()?;
        ensure_fits(array.byte_len())?;
        let packed = (!array.is_contiguous(Order::C)).then(|| array.dup(Order::C)).transpose()?;
        let text = array.strings().map_or(0, |strings| strings.map(str::len).sum());
        self.reserve(array.byte_len() + text)?;
        to_table(&mut self.builder, packed.as_ref().unwrap_or(array), ByteOrder::Little)
    }

    pub fn string(&mut self, text: &str) -> Result<Option<WIPOffset<&'static str>>> {
        self.reserve(text.len())?;
        Ok(Some(self.builder.create_string(text)))
    }

    /// An empty list is left out.
    pub fn list<T: Push + 'static>(&mut self, items: &[T]) -> Result<List<T::Output>> {
        self.reserve(size_of_val(items))?;
        Ok((!items.is_empty()).then(|| self.builder.create_vector(items)))
    }

    pub fn strings<'a>(
        &mut self,
        texts: impl Iterator<Item = &'a str>,
    ) -> Result<List<ForwardsUOffset<&'static str>>> {
        let strings = texts.filter_map(|text| self.string(text).transpose()).collect::<Result<Vec<_>>>()?;
        self.list(&strings)
    }

    pub fn pair(&mut self, (first, second): (i32, i32)) -> Result<WIPOffset<IntPair<'static>>> {
        self.reserve(0)?;
        Ok(IntPair::create(&mut self.builder, &IntPairArgs { first, second }))
    }

    pub fn finish<T>(mut self, root: WIPOffset<T>) -> Vec<u8> {
        self.builder.finish(root, None);
        let (mut bytes, start) = self.builder.collapse();
        bytes.drain(..start);
        bytes.shrink_to_fit();
        bytes
    }
}
