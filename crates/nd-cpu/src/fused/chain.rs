//! Turning a chain's steps into kernels, with the conversions that each op would make if it ran alone.

use nd_buffer::{DType, Result, with_type};
use nd_ops::fused::{Call, Fused, Step};
use nd_ops::{Binary, Tensor};
use nd_shape::{Shape, broadcast_shapes};
use smallvec::{SmallVec, smallvec};

use crate::Cpu;
use crate::arithmetic::{Arithmetic, Reading};
use crate::elementwise::{
    COST_OF_BYTE, Kernel, Routine, binary_kernel_for, cast_kernel, power_kernel, ternary_kernel, unary_kernel,
};
use crate::executor::no_kernel;

/// Bytes that all the registers together may take in the first-level cache.
const ALL_REGISTERS: usize = 20 << 10;
/// The least and the most bytes of a register. Inputs that come from main memory take the least, with which
/// their loads overlap the arithmetic.
const REGISTER: (usize, usize) = (512, 4096);
/// Inputs of this many bytes are taken to come from main memory.
const BEYOND_CACHES: usize = 16 << 20;

/// A value in one dtype.
#[derive(Clone, Copy)]
pub struct Slot {
    pub dtype: DType,
    pub origin: Origin,
    /// The block of scratch memory that holds it, if it needs one.
    pub register: Option<usize>,
    /// Whether only arithmetic reads it, in its own dtype and with no factor.
    pub takes_any_stride: bool,
}

#[derive(Clone, Copy)]
pub enum Origin {
    /// One of [`Chain::arrays`].
    Array,
    /// The input of this number, whose elements are all the same one.
    Number(usize),
    Computed,
}

/// A kernel with the slots that it reads and writes.
pub struct Instruction {
    pub kernel: Kernel,
    pub inputs: [usize; 3],
    pub output: usize,
    /// For arithmetic on floats, what is done to the first input and with which slot. They take the kernel's place.
    pub terms: SmallVec<[Term; 3]>,
    is_cast: bool,
}

/// An operand of arithmetic.
#[derive(Clone, Copy)]
pub struct Term {
    pub arithmetic: Arithmetic,
    pub slot: usize,
    /// The slot of a number that it is multiplied by first.
    pub factor: Option<usize>,
}

impl Term {
    pub fn new(arithmetic: Arithmetic, slot: usize) -> Self {
        Self { arithmetic, slot, factor: None }
    }
}

impl Instruction {
    fn operands(&self) -> impl Iterator<Item = usize> {
        let inputs = if self.terms.is_empty() { &self.inputs[..] } else { &self.inputs[..1] };
        inputs
            .iter()
            .copied()
            .chain(self.terms.iter().flat_map(|term| term.factor.into_iter().chain([term.slot])))
    }
}

/// What is done to each block.
pub struct Chain<'a> {
    pub shape: Shape,
    /// They have the first slots.
    pub inputs: &'a [&'a Tensor],
    /// The inputs that are not one number.
    pub array_slots: SmallVec<[usize; 8]>,
    pub slots: SmallVec<[Slot; 16]>,
    pub instructions: SmallVec<[Instruction; 8]>,
    /// A computed slot of its own for each result.
    pub results: SmallVec<[usize; 4]>,
    pub registers: usize,
    pub register_bytes: usize,
    /// Elements of a block.
    pub block: usize,
    pub prefetches: bool,
    /// Nanoseconds for each element.
    pub cost: f64,
}

/// The slots of one value: its own, and then its conversions.
type Forms = SmallVec<[usize; 2]>;

impl<'a> Chain<'a> {
    pub fn new(cpu: Cpu, op: &Fused, inputs: &'a [&'a Tensor]) -> Result<Self> {
        let mut chain = Self {
            shape: broadcast_shapes(inputs.iter().map(|input| input.shape()))?,
            inputs,
            array_slots: SmallVec::new(),
            slots: SmallVec::new(),
            instructions: SmallVec::new(),
            results: SmallVec::new(),
            registers: 0,
            register_bytes: 0,
            block: 0,
            prefetches: false,
            cost: 0.0,
        };
        let mut values: SmallVec<[Forms; 16]> =
            inputs.iter().map(|input| smallvec![chain.input(input)]).collect();
        for step in &op.steps {
            let slot = match step.call {
                Call::Cast([operand]) => chain.form(&mut values[operand], step.signature.output)?,
                _ => {
                    let (kernel, operands) = kernel_of(cpu, op, step, inputs, chain.is_empty())?;
                    let mut slots = [0; 3];
                    for (i, slot) in slots.iter_mut().enumerate() {
                        let i = i.min(operands.len() - 1);
                        *slot = chain.form(&mut values[operands[i]], kernel.inputs[i])?;
                    }
                    let unrounded = chain.call(kernel, slots);
                    if let (Call::Binary(op, _), Some(last)) = (step.call, chain.instructions.last_mut()) {
                        last.terms.extend(
                            Arithmetic::of(op, kernel.output, cpu.isa).map(|term| Term::new(term, slots[1])),
                        );
                    }
                    chain.form(&mut smallvec![unrounded], step.signature.output)?
                }
            };
            values.push(smallvec![slot]);
        }
        for &result in &op.results {
            let slot = values[result][0];
            let is_own =
                matches!(chain.slots[slot].origin, Origin::Computed) && !chain.results.contains(&slot);
            let slot = if is_own { slot } else { chain.converted(slot, chain.slots[slot].dtype)? };
            chain.results.push(slot);
        }
        chain.join_arithmetic();
        chain.absorb_factors();
        chain.absorb_casts();
        chain.assign_registers();
        chain.choose_block();
        Ok(chain)
    }

    /// The inputs that a walk steps through.
    pub fn arrays(&self) -> impl ExactSizeIterator<Item = &'a Tensor> + Clone {
        self.array_slots.iter().map(|&slot| self.inputs[slot])
    }

    /// Whether it is one run of arithmetic, which needs no blocks.
    pub fn is_one_expression(&self) -> bool {
        matches!(&self.instructions[..], [only] if !only.terms.is_empty() && self.results[..] == [only.output])
    }

    fn is_empty(&self) -> bool {
        self.shape.contains(&0)
    }

    fn slot(&mut self, dtype: DType, origin: Origin) -> usize {
        self.slots.push(Slot { dtype, origin, register: None, takes_any_stride: true });
        self.slots.len() - 1
    }

    fn input(&mut self, input: &Tensor) -> usize {
        if !input.is_empty() && input.layout().axes().all(|(len, stride)| len == 1 || stride == 0) {
            return self.slot(input.dtype(), Origin::Number(self.slots.len()));
        }
        self.cost += input.dtype().size() as f64 * COST_OF_BYTE;
        self.array_slots.push(self.slots.len());
        self.slot(input.dtype(), Origin::Array)
    }

    fn call(&mut self, kernel: Kernel, inputs: [usize; 3]) -> usize {
        let output = self.slot(kernel.output, Origin::Computed);
        self.cost += Routine::Kernel(kernel).cost(0);
        self.instructions.push(Instruction {
            kernel,
            inputs,
            output,
            terms: SmallVec::new(),
            is_cast: false,
        });
        output
    }

    /// A new, computed slot with the value of another.
    fn converted(&mut self, slot: usize, dtype: DType) -> Result<usize> {
        let copy = || with_type!(dtype, T in Any => Some(Kernel::identity::<T>()), else => None);
        let kernel =
            cast_kernel(self.slots[slot].dtype, dtype).or_else(copy).ok_or_else(|| no_kernel(dtype))?;
        let output = self.call(kernel, [slot; 3]);
        if let Some(cast) = self.instructions.last_mut() {
            cast.is_cast = true;
        }
        Ok(output)
    }

    /// The slot of a value in `dtype`.
    fn form(&mut self, forms: &mut Forms, dtype: DType) -> Result<usize> {
        if let Some(&slot) = forms.iter().find(|&&slot| self.slots[slot].dtype == dtype) {
            return Ok(slot);
        }
        let slot = match self.slots[forms[0]].origin {
            // A number is converted once for all blocks.
            number @ Origin::Number(input) if self.inputs[input].dtype() == self.slots[forms[0]].dtype => {
                self.slot(dtype, number)
            }
            _ => self.converted(forms[0], dtype)?,
        };
        forms.push(slot);
        Ok(slot)
    }

    /// How often each slot is read, or is a result.
    fn uses(&self) -> SmallVec<[usize; 16]> {
        let mut uses = smallvec![0; self.slots.len()];
        let operands = self.instructions.iter().flat_map(Instruction::operands);
        operands.chain(self.results.iter().copied()).for_each(|slot| uses[slot] += 1);
        uses
    }

    /// Arithmetic takes in the arithmetic that makes one of its operands, if nothing else needs that.
    fn join_arithmetic(&mut self) {
        let uses = self.uses();
        for mut own in std::mem::take(&mut self.instructions) {
            if let (left, &[Term { arithmetic, slot: right, .. }]) = (own.inputs[0], &own.terms[..]) {
                let can_join = |maker: &Instruction| {
                    [left, right].contains(&maker.output)
                        && uses[maker.output] == 1
                        && !maker.terms.is_empty()
                };
                let makers = self.instructions.iter().enumerate().filter(|(_, maker)| can_join(maker));
                if let Some((position, _)) = makers.max_by_key(|(_, maker)| maker.terms.len()) {
                    let Instruction { inputs, output, mut terms, .. } = self.instructions.remove(position);
                    terms.push(if output == left {
                        Term::new(arithmetic, right)
                    } else {
                        Term::new(arithmetic.mirrored(), left)
                    });
                    (own.inputs, own.terms) = (inputs, terms);
                }
            }
            self.instructions.push(own);
        }
    }

    /// A term takes in the product with a number that makes it, if nothing else needs that.
    fn absorb_factors(&mut self) {
        let uses = self.uses();
        for mut own in std::mem::take(&mut self.instructions) {
            for term in own.terms.iter_mut().filter(|term| uses[term.slot] == 1) {
                let Some(position) = self.instructions.iter().position(|maker| maker.output == term.slot)
                else {
                    continue;
                };
                let maker = &self.instructions[position];
                let [Term { arithmetic: Arithmetic::Mul, slot: right, factor: None }] = maker.terms[..]
                else {
                    continue;
                };
                let is_number = |slot: usize| matches!(self.slots[slot].origin, Origin::Number(_));
                let (slot, factor) =
                    if is_number(right) { (maker.inputs[0], right) } else { (right, maker.inputs[0]) };
                if is_number(factor) && !is_number(slot) {
                    (term.slot, term.factor, self.slots[slot].takes_any_stride) = (slot, Some(factor), false);
                    self.instructions.remove(position);
                }
            }
            self.instructions.push(own);
        }
    }

    /// Arithmetic converts an array by itself where it can, if nothing else needs the converted value.
    fn absorb_casts(&mut self) {
        let uses = self.uses();
        for mut own in std::mem::take(&mut self.instructions) {
            if !own.terms.is_empty() {
                let working = own.kernel.output;
                for operand in own
                    .terms
                    .iter_mut()
                    .filter(|term| term.factor.is_none())
                    .map(|term| &mut term.slot)
                    .chain([&mut own.inputs[0]])
                {
                    let can_absorb = |cast: &Instruction| {
                        let source = self.slots[cast.inputs[0]];
                        (cast.is_cast && cast.output == *operand && uses[*operand] == 1)
                            && matches!(source.origin, Origin::Array)
                            && Reading::of(source.dtype, 1, working).is_some()
                    };
                    if let Some(position) = self.instructions.iter().position(can_absorb) {
                        *operand = self.instructions.remove(position).inputs[0];
                    }
                }
            }
            for slot in own.operands() {
                let slot = &mut self.slots[slot];
                slot.takes_any_stride &= !own.terms.is_empty() && slot.dtype == own.kernel.output;
            }
            self.instructions.push(own);
        }
    }

    /// Slots share a register when their uses do not overlap. Numbers and results keep theirs.
    fn assign_registers(&mut self) {
        const KEPT: usize = usize::MAX;
        let mut last_uses: SmallVec<[Option<usize>; 16]> = smallvec![None; self.slots.len()];
        for (number, instruction) in self.instructions.iter().enumerate() {
            instruction.operands().for_each(|slot| last_uses[slot] = Some(number));
        }
        self.results.iter().for_each(|&slot| last_uses[slot] = Some(KEPT));
        for (slot, last_use) in self.slots.iter_mut().zip(&mut last_uses) {
            if let (Origin::Number(_), false) = (slot.origin, slot.takes_any_stride) {
                (slot.register, *last_use) = (Some(self.registers), Some(KEPT));
                self.registers += 1;
            }
        }
        let mut free = SmallVec::<[usize; 8]>::new();
        for (number, instruction) in self.instructions.iter().enumerate() {
            let register = free.pop().unwrap_or(self.registers);
            self.registers = self.registers.max(register + 1);
            self.slots[instruction.output].register = Some(register);
            for slot in instruction.operands() {
                if last_uses[slot].take_if(|last_use| *last_use == number).is_some() {
                    free.extend(self.slots[slot].register);
                }
            }
        }
    }

    fn choose_block(&mut self) {
        // Views of one buffer, as in a stencil, share their cache lines.
        let mut buffers: SmallVec<[(*mut u8, usize); 8]> = SmallVec::new();
        for array in self.arrays() {
            let (buffer, size) = (array.buffer(), array.dtype().size());
            let position = buffers.iter().position(|known| known.0 == buffer.as_ptr()).unwrap_or_else(|| {
                buffers.push((buffer.as_ptr(), 0));
                buffers.len() - 1
            });
            let bytes = &mut buffers[position].1;
            *bytes = bytes.saturating_add(array.len().saturating_mul(size)).min(buffer.len() * size);
        }
        self.prefetches = buffers.iter().map(|buffer| buffer.1).sum::<usize>() >= BEYOND_CACHES;
        let share = if self.prefetches { 0 } else { ALL_REGISTERS / self.registers.max(1) };
        let in_registers = self.slots.iter().filter(|slot| slot.register.is_some());
        let size = in_registers.fold(1, |size, slot| slot.dtype.size().max(size));
        // A power of two divides the tiles, and is a whole number of turns of each kernel's unrolled loop.
        let block = (1 << share.clamp(REGISTER.0, REGISTER.1).ilog2()) / size;
        self.block = block.min(self.shape.iter().product()).max(1);
        self.register_bytes = (self.block * size).next_multiple_of(64);
    }
}

/// The kernel of a step that is not a cast, and the values that it takes.
fn kernel_of(
    cpu: Cpu,
    chain: &Fused,
    step: &Step,
    inputs: &[&Tensor],
    is_empty: bool,
) -> Result<(Kernel, SmallVec<[usize; 3]>)> {
    let dtype = step.signature.input;
    let mut operands = SmallVec::from_slice(step.call.operands());
    let kernel = match step.call {
        Call::Cast(_) => None,
        Call::Unary(op, _) => unary_kernel(op, dtype.working()),
        // Nothing is raised to any power, so the exponents need no check.
        Call::Binary(Binary::Pow, _) if is_empty => binary_kernel_for(Binary::Mul, dtype, [dtype; 2]).0,
        Call::Binary(Binary::Pow, [_, exponent]) => {
            let known = inputs.get(exponent).copied();
            let (kernel, arity) = power_kernel(cpu, dtype.working(), chain.dtype(exponent), known)?;
            operands.truncate(arity);
            Some(kernel)
        }
        Call::Binary(op, values) => {
            let (kernel, swaps) = binary_kernel_for(op, dtype, values.map(|value| chain.dtype(value)));
            if swaps {
                operands.reverse();
            }
            kernel
        }
        Call::Ternary(op, _) => ternary_kernel(op, dtype),
    };
    Ok((kernel.ok_or_else(|| no_kernel(dtype))?, operands))
}
