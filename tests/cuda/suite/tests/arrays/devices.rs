//! Where arrays are made, and how they move.

use nd_conformance::{Arrangement, Values, sample, values};
use nd4j::profile::{Activity, Profiler};
use nd4j::{Buffer, Check, DType, Device, NDArray, Result, array, checked, device, s};

use crate::{GPU, UNWATCHED, assert_refused, count, on_cpu, table};

#[test]
fn new_arrays_start_on_the_default_device() -> Result<()> {
    let make = || -> Result<_> {
        Ok([
            array![1.0, 1.0],
            NDArray::ones(2, DType::F64)?,
            NDArray::zeros(2, DType::F64)? + 1.0,
            NDArray::from_vec(vec![1.0, 1.0], 2)?,
            NDArray::from_rows(&[[1.0], [1.0]])?,
            NDArray::linspace(1.0, 1.0, 2)?,
            NDArray::from_strided(Buffer::from_vec(vec![1.0, 0.0, 1.0]), 2, [-2], 2)?,
            serde_json::from_str(r#"{"dtype": "f64", "shape": [2], "data": [1, 1]}"#).unwrap(),
        ])
    };
    for (arrays, device) in [(make()?, GPU), (on_cpu(make)?, Device::Cpu)] {
        for array in arrays {
            assert_eq!((array.device(), array.to_vec::<f64>()?), (device, vec![1.0, 1.0]));
            assert_eq!(array.zeros_like()?.device(), device);
        }
    }
    Ok(())
}

#[test]
fn every_dtype_and_layout_goes_there_and_back() -> Result<()> {
    for &dtype in DType::NUMERIC {
        for (shape, arrangement) in Arrangement::ALL
            .map(|each| (&[3, 4, 5][..], each))
            .into_iter()
            .chain([(&[][..], Arrangement::Offset), (&[2, 0], Arrangement::C)])
        {
            let make = || sample(shape, dtype, arrangement, Values::Ordinary, 1);
            let original = on_cpu(make);
            for there in [original.to_device(GPU)?, make()] {
                let back = there.to_device(Device::Cpu)?;
                assert_eq!((there.device(), back.device(), back.shape()), (GPU, Device::Cpu, shape));
                assert_eq!(values(&back), values(&original), "{dtype} {arrangement:?}");
            }
        }
    }
    Ok(())
}

#[test]
fn mixing_devices_names_both() -> Result<()> {
    let (mut there, mut here) = (table()?, on_cpu(table)?);
    assert_refused(there.try_add(&here), &["add", "cuda:0", "cpu", "to_device"]);
    assert_refused(here.matmul(there.t()), &["matmul", "cuda:0", "cpu"]);
    assert_refused(there.assign(&here), &["assign", "cuda:0", "cpu"]);
    assert_refused(here.try_add_assign(NDArray::scalar(1.0)?), &["add", "cuda:0", "cpu"]);
    // A lone number on the CPU goes with any array.
    assert_eq!((on_cpu(|| NDArray::scalar(2.0))? + NDArray::scalar(1.0)?).item::<f64>()?, 3.0);
    if device::cuda_count()? > 1 {
        let second = there.to_device(Device::Cuda(1))?;
        assert_refused(there.try_mul(&second), &["mul", "cuda:0", "cuda:1"]);
        let doubled = &second + &second;
        assert_eq!((doubled.device(), doubled.get::<f64>([2, 3])?), (Device::Cuda(1), 22.0));
    }
    Ok(())
}

#[test]
fn strings_stay_on_the_cpu() -> Result<()> {
    let words = NDArray::from_strings(["b", "a"], 2)?;
    assert_refused(words.to_device(GPU), &["to_device", "strings"]);
    assert_refused(words.take(array![1], 0), &["take", "strings"]);
    assert_eq!(words.sort(0)?.get_str(0)?, "a");
    Ok(())
}

#[test]
fn ops_and_numbers_wait_for_nothing() -> Result<()> {
    let mut x = table()?;
    let mut work = || {
        let y = (&x * 2.0 + 1.0).sqrt().unwrap().clip(0.5, 4.0).unwrap();
        x.slice_mut(s![1]).unwrap().assign(y.row(0).unwrap()).unwrap();
        x.set([0, 0], 7.0).unwrap();
        x.try_add_assign(NDArray::ones(4, DType::F32).unwrap()).unwrap();
    };
    for kind in [c"synchronisations", c"downloads", c"uploads"] {
        assert_eq!(count(kind, &mut work).unwrap_or(0), 0, "{kind:?}");
    }
    assert_eq!(x.get::<f64>([0, 0])?, 8.0);
    Ok(())
}

#[test]
fn transfers_are_profiled() -> Result<()> {
    let _watching = UNWATCHED.write();
    let profiler = Profiler::start();
    _ = NDArray::from_vec(vec![0_u8; 1000], 1000)?.to_device(Device::Cpu)?;
    let profile = profiler.stop();
    for name in ["host to cuda", "cuda to host"] {
        let mut transfers = profile.totals().iter().filter(|totals| totals.activity == Activity::Transfer);
        assert!(transfers.any(|totals| totals.name == name && totals.bytes >= 1000), "{profile}");
    }
    Ok(())
}

#[test]
fn a_check_finds_the_first_nan() -> Result<()> {
    let (x, _watching) = (table()?, UNWATCHED.write());
    assert_refused(checked(Check::Nan, || (&x - 1.0).sqrt()?.exp()), &["sqrt", "NaN"]);
    Ok(())
}
