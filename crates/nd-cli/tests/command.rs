//! The command, as a user runs it.

use std::fs;
use std::process::Command;

use nd_array::{DType, NDArray, array};
use nd_graph::{Graph, Results, while_loop};
use nd_io::Format;
use tempfile::TempDir;

/// What it printed: on stdout if it succeeded, and on stderr if it failed.
fn run(folder: &TempDir, line: &str) -> Result<String, String> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_nd4j"));
    let output =
        command.args(line.split(' ')).env("RAYON_NUM_THREADS", "3").current_dir(folder).output().unwrap();
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert_eq!(if output.status.success() { &err } else { &out }, "", "{line}");
    if output.status.success() { Ok(out) } else { Err(err) }
}

fn folder_with_set() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let features = NDArray::from_vec(vec![1.0_f32, f32::NAN, 3.0, 8.0], [2, 2]).unwrap();
    let labels = NDArray::from_vec(vec![0_u8, 1], 2).unwrap();
    Format::Npz
        .save_all(folder.path().join("set.bin"), [("features", features), ("labels", labels)])
        .unwrap();
    folder
}

#[test]
fn show_describes_each_array() {
    let expected = "format: npz\narrays: 2\n\n\
        name: features\nshape: [2, 2]\ndtype: f32\nmin: 1.  max: 8.  mean: 4.  std: 2.94392  NaN: 1\n\
        [[ 1. nan]\n [ 3.  8.]]\n\n\
        name: labels\nshape: [2]\ndtype: u8\nmin: 0  max: 1  mean: 0.5  std: 0.5\n[0 1]\n";
    assert_eq!(run(&folder_with_set(), "show set.bin").unwrap(), expected);
}

#[cfg(unix)]
#[test]
fn a_full_disk_leaves_the_old_file() {
    let folder = tempfile::tempdir().unwrap();
    let x = NDArray::ones(100_000, DType::F64).unwrap();
    nd_io::save(folder.path().join("in.npy"), &x).unwrap();
    Graph::trace([&x], |[x]| x.exp()).unwrap().save(folder.path().join("model.fb")).unwrap();
    fs::write(folder.path().join("old.npz"), "old").unwrap();
    for line in ["convert in.npy old.npz", "run model.fb --inputs in.npy --save old.npz"] {
        // With the signal ignored, a write past the limit fails as one to a full disk does.
        let script = format!("trap '' XFSZ; ulimit -f 8; exec \"$0\" {line}");
        let mut shell = Command::new("sh");
        let output =
            shell.args(["-c", &script, env!("CARGO_BIN_EXE_nd4j")]).current_dir(&folder).output().unwrap();
        let message = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.code() == Some(1) && message.lines().count() == 1, "{line}: {message}");
        assert!(message.contains("old.npz") && message.contains("too large"), "{line}: {message}");
        assert_eq!(fs::read(folder.path().join("old.npz")).unwrap(), b"old");
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 3);
    }
}

#[test]
fn show_takes_any_array() {
    let folder = tempfile::tempdir().unwrap();
    let dtypes = DType::NUMERIC.iter().filter(|&&dtype| dtype != DType::BF16);
    let mut arrays: Vec<_> =
        dtypes.map(|&dtype| (dtype.name(), NDArray::ones([2; 9], dtype).unwrap())).collect();
    arrays.push(("empty", NDArray::zeros([0, 2], DType::F32).unwrap()));
    arrays.push(("nan", NDArray::scalar(f64::NAN).unwrap()));
    arrays.push(("\x1b[31m", NDArray::from_strings(["\x1b[31m"], 1).unwrap()));
    nd_io::save_all(folder.path().join("all.npz"), arrays).unwrap();
    let text = run(&folder, "show all.npz").unwrap();
    assert_eq!((text.matches("dtype: ").count(), text.matches("mean: ").count()), (17, 15));
    assert!(!text.contains('\x1b') && text.lines().count() < 17 * 32);
}

#[test]
fn convert_follows_the_extension_or_the_flag() {
    let folder = folder_with_set();
    let path = |name| folder.path().join(name);
    run(&folder, "convert set.bin set.safetensors --dtype bf16").unwrap();
    let arrays = nd_io::load_all(path("set.safetensors")).unwrap();
    assert_eq!(Vec::from_iter(arrays.names()), ["features", "labels"]);
    assert_eq!(arrays.get("labels").unwrap().dtype(), DType::BF16);

    run(&folder, "convert set.bin out --to tsv --name features").unwrap();
    assert_eq!(fs::read_to_string(path("out")).unwrap(), "1.0\tNaN\n3.0\t8.0\n");
    run(&folder, "convert out out.npz --from csv --name x").unwrap();
    assert_eq!(nd_io::load_named(path("out.npz"), "x").unwrap().shape(), [2, 2]);
}

#[test]
fn a_table_keeps_its_header_and_errors_name_the_flags() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("in.csv"), "site;depth;count\nnorth;1.250;9007199254740993\n").unwrap();
    let message = run(&folder, "show in.csv").unwrap_err();
    assert!(message.starts_with("error: in.csv: row 2, column 1 (site)") && message.contains("--columns-at"));
    assert!(run(&folder, "show in.csv --columns depth").unwrap_err().contains("set --decimal-mark"));
    run(&folder, "convert in.csv out.csv --columns count,depth --decimal-mark comma --dtype i64").unwrap();
    let text = fs::read_to_string(folder.path().join("out.csv")).unwrap();
    assert_eq!(text, "\"count\",\"depth\"\n9007199254740993,1250\n");
}

#[test]
fn failures_say_why_and_write_nothing() {
    let folder = folder_with_set();
    for (line, cause) in [
        ("show absent.npy", "absent.npy"),
        ("show set.bin --name x", "[\"features\", \"labels\"]"),
        ("show set.bin --skip-rows 1", "do not apply"),
        ("show set.bin --dtype f128", "the dtypes are"),
        ("convert set.bin out.npy", "--name"),
        ("convert set.bin out.xyz", "--to"),
        ("convert set.bin out.npz --dtype bf16", "cannot hold bf16"),
        ("convert set.bin absent/out.npz", "absent/out.npz"),
    ] {
        let message = run(&folder, line).unwrap_err();
        assert!(message.contains(cause), "{line}: {message}");
    }
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}

#[test]
fn info_and_help_describe_the_build() {
    let folder = tempfile::tempdir().unwrap();
    let info = run(&folder, "info").unwrap();
    assert!(info.contains("threads:         3\n") && info.contains(nd_blas::blas::PROVIDER), "{info}");
    let help = run(&folder, "convert --help").unwrap();
    assert!(Format::ALL.iter().all(|format| help.contains(format.name())), "{help}");
}

/// `y` needs only `x`, `doubled` loops, and ND4J cannot sort.
fn folder_with_graph() -> TempDir {
    let (folder, x) = (tempfile::tempdir().unwrap(), array![3.0, 1.0]);
    let builder = Graph::builder().input("x", &x).input("label", &x).variable("w", array![10.0, 100.0]);
    let graph = builder.outputs(["y", "loss", "doubled"]).trace(|arrays| {
        let y = (&arrays["x"] * &arrays["w"]).sort(0)?;
        let [doubled] = while_loop([&arrays["x"]], |[x]| x.sum(..)?.less(30), |[x]| Ok([x * 2]))?;
        Ok((y.clone(), (y - &arrays["label"]).sum(..)?, doubled))
    });
    graph.unwrap().save(folder.path().join("model.fb")).unwrap();
    nd_io::save_all(folder.path().join("in.npz"), [("x", &x), ("label", &x)]).unwrap();
    nd_io::save_all(folder.path().join("typo.npz"), [("x", &x), ("lable", &x)]).unwrap();
    nd_io::save(folder.path().join("x.npy"), &x).unwrap();
    nd_io::save(folder.path().join("long.npy"), array![1.0, 2.0, 3.0]).unwrap();
    folder
}

#[test]
fn run_computes_what_the_outputs_need() {
    let folder = folder_with_graph();
    let saved = |name| nd_io::load_all(folder.path().join(name)).unwrap();
    run(&folder, "run model.fb --inputs in.npz --save all.npz").unwrap();
    assert_eq!(Vec::from_iter(saved("all.npz").names()), ["y", "loss", "doubled"]);
    assert_eq!(saved("all.npz").get("loss").unwrap().item::<f64>().unwrap(), 126.0);
    run(&folder, "run model.fb --inputs in.npz --output doubled --output w --save some.npz").unwrap();
    assert_eq!(Vec::from_iter(saved("some.npz").names()), ["doubled", "w"]);
    run(&folder, "run model.fb --inputs x.npy --output y --save y.npy").unwrap();
    assert_eq!(nd_io::load(folder.path().join("y.npy")).unwrap(), array![30.0, 100.0]);

    run(&folder, "run model.fb --inputs x.npy --output doubled --save timed --to flat-result").unwrap();
    assert_eq!(Results::load(folder.path().join("timed")).unwrap()["doubled"], array![24.0, 8.0]);
    assert!(run(&folder, "show timed").unwrap().contains("time of doubled: "));
}

#[test]
fn a_failed_run_says_why_and_writes_nothing() {
    let folder = folder_with_graph();
    for (line, cause) in [
        ("model.fb --save out.npz", r#"["x", "label"] are missing"#),
        ("model.fb --inputs typo.npz --save out.npz", r#"no input "lable""#),
        ("model.fb --inputs x.npy --save out.npz", r#"the inputs are ["x", "label"]"#),
        ("model.fb --inputs long.npy --output y --save out.npz", "must be f64[2], not f64[3]"),
        ("model.fb --inputs in.npz --output z --save out.npz", r#"no output "z""#),
        ("model.fb --inputs in.npz --save out.npy", "give one --output"),
        ("model.fb --inputs in.npz --save out.npz --iteration-limit 2", "iteration limit of 2"),
        ("in.npz --save out.npz", "in.npz: it is not a FlatGraph, but has the format npz"),
    ] {
        let message = run(&folder, &format!("run {line}")).unwrap_err();
        assert!(message.contains(cause), "{line}: {message}");
    }
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 5);
}

#[test]
fn show_describes_a_graph() {
    let folder = folder_with_graph();
    let brief = "format: flat-graph\ninputs: [\"x\", \"label\"]\noutputs: [\"y\", \"loss\", \"doubled\"]\n\
        not portable to ND4J: sort\narrays: 1\n\nname: w\nshape: [2]\ndtype: f64\n";
    let text = run(&folder, "show model.fb --brief").unwrap();
    assert!(text.starts_with(brief), "{text}");
    assert!(run(&folder, "show model.fb").unwrap().contains("y: f64[2] = sort("));
    assert!(run(&folder, "show model.fb --graphviz").unwrap().starts_with("digraph {"));
}

#[test]
fn a_graph_from_nd4j_runs_and_one_of_2018_shows_its_variables() {
    let Some(samples) = nd_conformance::samples_folder() else { return };
    let folder = tempfile::tempdir().unwrap();
    for name in ["mlp_moons.fb", "mlp_moons.case1.inputs.npz", "y2018_reduce.fb"] {
        fs::copy(samples.join("graphs").join(name), folder.path().join(name)).unwrap();
    }
    run(&folder, "run mlp_moons.fb --inputs mlp_moons.case1.inputs.npz --output out --save out.npz").unwrap();
    let [got, expected] =
        [folder.path().join("out.npz"), samples.join("graphs/mlp_moons.case1.expected.npz")]
            .map(|path| nd_io::load_named(path, "out").unwrap());
    assert!(got.all_close(expected, 0.0, 1e-5).unwrap());
    assert!(run(&folder, "show y2018_reduce.fb").unwrap().contains("\nvariable "));
    assert!(run(&folder, "run y2018_reduce.fb --save out.npz").unwrap_err().contains("2018"));
}
