//! Writes that fail part of the way.

use std::io;

use nd4j::io::Format;
use nd4j::sparse::{Coo, matrix_market};
use nd4j::{ErrorKind, Result, array};

/// Runs itself again under a limit on the size of files, where a write fails as one to a full disk does.
#[cfg(unix)]
#[test]
fn a_failed_save_leaves_the_old_file() -> Result<()> {
    use std::process::Command;
    use std::{env, fs};

    use crate::files::{Kind, assert_only_the_old_file_is_there, kinds};

    if env::var_os("ND4J_DISK_IS_FULL").is_none() {
        let script = "trap '' XFSZ; ulimit -f 100; exec \"$0\" a_failed_save_leaves_the_old_file";
        let mut shell = Command::new("sh");
        let output =
            shell.args(["-c", script]).arg(env::current_exe()?).env("ND4J_DISK_IS_FULL", "1").output()?;
        let [out, err] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
        assert!(out.contains("ok. 1 passed") && err.is_empty(), "{out}{err}");
        return Ok(());
    }
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("precious");
    fs::write(&path, "old")?;
    for Kind { name, save, .. } in kinds()? {
        let error = save(&path).expect_err(&name);
        assert_eq!(
            error.io_error().map(io::Error::kind),
            Some(io::ErrorKind::FileTooLarge),
            "{name}: {error}"
        );
        assert!(error.to_string().contains("precious"), "{name}: {error}");
        assert_only_the_old_file_is_there(&path, &name);
    }
    // Nothing may go to stderr then either.
    a_writer_that_fills_up_at_any_byte_gives_an_error()
}

/// The last bytes are the ones that a buffer would hide.
#[test]
fn a_writer_that_fills_up_at_any_byte_gives_an_error() -> Result<()> {
    let fails_at_each_byte = |name: &str, write: &dyn Fn(&mut dyn io::Write) -> Result<()>| {
        let mut bytes = Vec::new();
        if write(&mut bytes).is_ok() {
            for room in 0..bytes.len() {
                assert_eq!(write(&mut &mut bytes[..room]).expect_err(name).kind(), ErrorKind::Io, "{name}");
            }
        }
    };
    let x = array![[1.0, 2.0], [3.0, 4.0]];
    for format in Format::ALL {
        fails_at_each_byte(format.name(), &|writer| format.write(writer, &x));
    }
    let sparse = Coo::from_dense(&x)?;
    fails_at_each_byte("Matrix Market", &|writer| matrix_market::write(writer, &sparse));
    Ok(())
}
