//! The `nd4j` command.

mod convert;
mod input;
mod progress;
mod run;
mod show;

use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Parser, Subcommand};
use nd_array::{Device, Result};
use nd_buffer::{error, host};
use nd_io::Format;

/// Shows and converts files of arrays: ND4J's, NumPy's, safetensors and CSV. Runs saved graphs.
#[derive(Parser)]
#[command(name = "nd4j", version, after_help = EXAMPLES)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

const EXAMPLES: &str = "\
Examples:
  nd4j show weights.safetensors
  nd4j convert model.zip model.npz
  nd4j convert data.npz labels.csv --name labels
  nd4j convert table.csv table.npy --columns width,height --dtype f32
  nd4j run model.fb --inputs batch.npz --output out --save results.npz";

#[derive(Subcommand)]
enum Command {
    /// Print a file's format, and each array's name, shape, dtype, statistics and a preview; or a graph
    Show(show::Show),
    /// Write a file's arrays in another format or dtype
    Convert(convert::Convert),
    /// Run a saved graph, computing only what the named outputs need
    Run(run::Run),
    /// Print the back ends, instruction set, threads and BLAS provider of this build and machine
    Info,
}

fn format_parser() -> impl TypedValueParser<Value = Format> {
    PossibleValuesParser::new(Format::ALL.iter().map(|format| format.name()))
        .try_map(|name| name.parse::<Format>())
}

fn format_to_write(named: Option<Format>, path: &Path) -> Result<Format> {
    let unknown =
        || error!(Value, "{}: the extension does not tell the format: give it with --to", path.display());
    named.or_else(|| Format::of_extension(path)).ok_or_else(unknown)
}

fn info(out: &mut dyn Write) -> Result<()> {
    writeln!(out, "version:         {}", env!("CARGO_PKG_VERSION"))?;
    writeln!(out, "back ends:       {}", Device::Cpu)?;
    writeln!(out, "instruction set: {}", host::Isa::best().name())?;
    writeln!(out, "threads:         {}", host::threads())?;
    writeln!(out, "BLAS provider:   {}", nd_blas::blas::PROVIDER)?;
    Ok(())
}

fn main() -> ExitCode {
    let outcome = match Arguments::parse().command {
        Command::Show(show) => show.run(&mut io::stdout()),
        Command::Convert(convert) => convert.run(),
        Command::Run(run) => run.run(),
        Command::Info => info(&mut io::stdout()),
    };
    match outcome {
        // A reader such as `head` has seen enough.
        Err(error) if error.io_error().map(io::Error::kind) != Some(io::ErrorKind::BrokenPipe) => {
            eprintln!("error: {}", input::with_flags(&error.to_string()));
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    /// A released flag never goes: see docs/compatibility.md.
    #[test]
    fn the_flags_are_those_of_the_snapshot() {
        let mut flags = String::new();
        for command in super::Arguments::command().get_subcommands() {
            flags += command.get_name();
            for argument in command.get_arguments() {
                flags += &argument.get_short().map(|short| format!(" -{short}")).unwrap_or_default();
                flags += &argument
                    .get_long()
                    .map_or(format!(" <{}>", argument.get_id()), |long| format!(" --{long}"));
            }
            flags += "\n";
        }
        assert_eq!(flags, include_str!("../tests/flags.txt"));
    }
}
