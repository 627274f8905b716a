//! The conformance suite on the CPU executor, with each instruction set that this machine has and `ND4J_ISA` allows.

use nd_cpu::Cpu;

fn executors() -> impl Iterator<Item = Cpu> {
    let best = Cpu::best();
    Cpu::each().take_while(move |cpu| cpu.instruction_set() != best.instruction_set()).chain([best])
}

nd_conformance::conformance_tests!(executors());
