//! The one place where kernels are loaded and launched.

use std::collections::HashMap;
use std::ffi::{CString, c_void};
use std::ptr;
use std::sync::{Arc, Mutex};

use cudarc::driver::sys;
use nd_buffer::{Result, ensure, error};
use smallvec::SmallVec;

use super::kernel::Unit;
use super::parameters::{Parameter, entries};
use super::{Argument, Gpu, Kernel, Target, check, lock};

/// The usual number of threads in a block.
pub const BLOCK: usize = 256;

/// The threads of a launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Grid {
    /// Up to 2^31 - 1 along x, and 65,535 along y and z. With none, nothing is launched.
    pub blocks: [usize; 3],
    /// In each block, up to 1,024 in all.
    pub threads: [usize; 3],
    /// The size of `extern __shared__` memory, up to 48 KiB.
    pub shared_bytes: usize,
}

impl Grid {
    /// Blocks and threads along x.
    pub fn new(blocks: usize, threads: usize) -> Self {
        Self { blocks: [blocks, 1, 1], threads: [threads, 1, 1], shared_bytes: 0 }
    }
}

/// The units that a GPU has loaded. They stay until the process ends.
#[derive(Default)]
pub(super) struct Modules(Mutex<HashMap<Unit, Arc<Slot>>>);

/// Locked while its unit is compiled, so that no other thread repeats the work or waits needlessly.
type Slot = Mutex<Option<&'static [Function]>>;

struct Function {
    name: String,
    handle: sys::CUfunction,
    parameters: Vec<Parameter>,
}

// SAFETY: the driver's handles may be used from any thread.
unsafe impl Sync for Function {}

impl Gpu {
    /// The most blocks that are worth launching for a kernel that loops: several waves of them.
    pub fn most_blocks(self) -> usize {
        self.multiprocessors() * 32
    }

    /// The grid for a kernel that shares `count` positions by `GRID_LOOP`. Its blocks are whole warps.
    pub fn grid_for(self, count: usize) -> Grid {
        Grid::new(count.div_ceil(BLOCK).min(self.most_blocks()), count.clamp(1, BLOCK).next_multiple_of(32))
    }

    /// Queues a kernel, after checking the number, sizes and classes of the arguments against its parameters.
    ///
    /// # Safety
    /// With these arguments, the kernel must touch only memory that the caller may.
    pub unsafe fn launch(self, kernel: &Kernel, grid: Grid, arguments: &[&dyn Argument]) -> Result<()> {
        if grid.blocks.contains(&0) {
            return Ok(());
        }
        self.bind()?;
        let function = self.function(kernel)?;
        let (wanted, given) = (function.parameters.len(), arguments.len());
        ensure!(wanted == given, Value, "{kernel} takes {wanted} arguments, not {given}");
        for (number, (parameter, &argument)) in function.parameters.iter().zip(arguments).enumerate() {
            let given = Parameter { class: argument.class(), size: argument.size() };
            ensure!(
                parameter.accepts(argument),
                Value,
                "argument {number} of {kernel} is {given:?}, not {parameter:?}"
            );
        }
        let fits =
            grid.blocks.iter().zip([i32::MAX as usize, 65_535, 65_535]).all(|(&blocks, most)| blocks <= most);
        ensure!(fits, Shape, "{grid:?} is too large for {kernel}");
        let mut starts: SmallVec<[*mut c_void; 16]> =
            arguments.iter().map(|argument| argument.start().cast_mut().cast()).collect();
        let [[x, y, z], [width, height, depth]] =
            [grid.blocks, grid.threads].map(|sizes| sizes.map(|size| size as u32));
        let (shared, stream, starts) = (grid.shared_bytes as u32, self.stream(), starts.as_mut_ptr());
        // SAFETY: the driver copies as many bytes from each argument as was just checked.
        let status = unsafe {
            sys::cuLaunchKernel(
                function.handle,
                x,
                y,
                z,
                width,
                height,
                depth,
                shared,
                stream,
                starts,
                ptr::null_mut(),
            )
        };
        check("cuLaunchKernel", status).map_err(|error| error.at(kernel))
    }

    fn function(self, kernel: &Kernel) -> Result<&'static Function> {
        let known = lock(&self.0.modules.0).get(&kernel.unit).cloned();
        let slot =
            known.unwrap_or_else(|| lock(&self.0.modules.0).entry(kernel.unit.clone()).or_default().clone());
        let functions = match &mut *lock(&slot) {
            Some(functions) => *functions,
            none => *none.insert(self.load(kernel)?.leak()),
        };
        let function = functions.iter().find(|function| function.name == kernel.entry);
        function.ok_or_else(|| error!(Unsupported, "there is no kernel {kernel}"))
    }

    fn load(self, kernel: &Kernel) -> Result<Vec<Function>> {
        let compiled = kernel.compile(Target::for_capability(self.capability())?)?;
        let image =
            if compiled.cubin.is_empty() { [compiled.ptx.as_bytes(), &[0]].concat() } else { compiled.cubin };
        let module = self.making_room(|_| {
            let mut module = ptr::null_mut();
            // SAFETY: the image is machine code, or text that ends in a zero.
            let status = unsafe { sys::cuModuleLoadData(&mut module, image.as_ptr().cast()) };
            check("cuModuleLoadData", status).map(|()| module).map_err(|error| error.at(kernel))
        })?;
        let find = |(name, parameters): (&str, _)| {
            let (text, mut handle) = (CString::new(name).unwrap_or_default(), ptr::null_mut());
            // SAFETY: the module is never unloaded.
            check("cuModuleGetFunction", unsafe {
                sys::cuModuleGetFunction(&mut handle, module, text.as_ptr())
            })?;
            Ok(Function { name: name.to_owned(), handle, parameters })
        };
        entries(&compiled.ptx).map(find).collect()
    }
}
